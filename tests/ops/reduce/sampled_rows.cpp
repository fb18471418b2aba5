#include <algorithm>
#include <cmath>

#include "ops/row.h"

namespace weft::test {
namespace {

using Doubles = std::vector<double>;

struct FoldFacts {
  double (*fold)(const Doubles& values, DType dtype);
  std::optional<DType> atLeast = {};  ///< The lowest dtype of a result.
  /// The error allowed in a float result.
  double (*slack)(const Doubles& values, double result) = nullptr;
  std::vector<DType> dtypes = kRealDTypes;
  Interval domain = {};
};

Ref reduceRef(const Ref& x, const Index& axes, bool keepDims, DType dtype, const FoldFacts& facts) {
  Shape kept = x.shape;
  for (const int64_t axis : axes) kept[static_cast<int>(axis)] = 1;
  std::vector<Doubles> groups(kept.elements());
  int64_t next = 0;
  const Ref groupOf = tabulate(kept, dtype, [&](const Index&) { return next++; });
  tabulate(x.shape, dtype, [&](const Index& i) {
    return groups[std::llround(groupOf.at(i))].emplace_back(x.at(i));
  });

  Ref result{{}, dtype, {}};
  for (int axis = 0; axis < kept.rank(); ++axis) {
    if (keepDims || std::ranges::count(axes, axis) == 0) result.shape.append(kept[axis]);
  }
  for (const Doubles& group : groups) {
    result.values.push_back(facts.fold(group, dtype));
    if (facts.slack != nullptr) result.slack.push_back(facts.slack(group, result.values.back()));
  }
  return result;
}

OpRow reduction(const std::string& name, Tensor (*op)(const Tensor&, const Axes&, bool),
                const FoldFacts& facts) {
  const auto sample = [=](Random& random, DType dtype, int64_t size) {
    const Shape shape = random.shape(size);
    Index axes = random.permutation(shape.rank());
    const bool byDefault = random.oneIn(6);
    if (!byDefault)
      axes.resize(random.oneIn(2) ? std::min(shape.rank(), 1) : random.between(0, shape.rank()));
    Index given = axes;
    for (int64_t& axis : given) axis -= random.oneIn(2) ? shape.rank() : 0;
    const bool keepDims = random.oneIn(2);
    Ref x = random.array(shape, dtype, facts.domain);
    // Even odds would make every long `all` false, and every long `any` true.
    if (const int64_t usual = random.between(0, 2); dtype == DType::boolean && usual < 2) {
      for (double& value : x.values)
        value = static_cast<double>(random.oneIn(200) ? 1 - usual : usual);
    }
    return Call{{x.toTensor()},
                [=](const Tensors& in) { return op(in[0], byDefault ? Axes() : given, keepDims); },
                [=](const Refs& in) {
                  return reduceRef(in[0], axes, keepDims,
                                   std::max(dtype, facts.atLeast.value_or(dtype)), facts);
                }};
  };
  const DType dtype = facts.dtypes[0];
  const auto calls = [=] {
    const Tensors input{dice().array({2, 3, 2}, dtype).toTensor()};
    return Calls{
        {input, WEFT_CALL(op(x[0], {}, false)), "tf." + name + "(x[0])"},
        {input, WEFT_CALL(op(x[0], -2, false)), "tf." + name + "(x[0], -2)"},
        {input, WEFT_CALL(op(x[0], {0, 2}, true)), "tf." + name + "(x[0], [0, 2], true)"},
    };
  };
  const auto along = [=](const Shape& shape, const Axes& axes) {
    return [=] { op(ones(shape, dtype), axes, false); };
  };
  return {
      .name = name,
      .calls = calls,
      .derivatives = facts.dtypes.size() > 1 ? 2 : 0,
      .refusals = {{along({2, 3}, 2), {name + ": axis 2 is out of range for rank 2"}},
                   {along({2}, 1), {name, "axis 1"}},
                   {along({2, 3}, {1, -1}), {name + ": axis 1 is given twice"}},
                   {[=] { op(tensor({"a"}), {}, false); }, {name + ": argument 'x'", "string"}}},
      .sampler = {sample, facts.dtypes}};
}

template <int kSign>
double bestIndex(const Doubles& values, DType /*dtype*/) {
  size_t best = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (kSign * values[i] > kSign * values[best] ||
        (std::isnan(values[best]) && !std::isnan(values[i])))
      best = i;
  }
  return static_cast<double>(best);
}

OpRow indexReduction(const std::string& name, Tensor (*op)(const Tensor&, int),
                     const FoldFacts& facts) {
  const auto sample = [=](Random& random, DType dtype, int64_t size) {
    const Shape shape = random.shape(size, 1, false);
    const auto axis = static_cast<int>(random.between(-shape.rank(), shape.rank() - 1));
    return Call{{random.array(shape, dtype).toTensor()},
                [=](const Tensors& in) { return op(in[0], axis); },
                [=](const Refs& in) {
                  return reduceRef(in[0], {(axis + shape.rank()) % shape.rank()}, false,
                                   DType::int32, facts);
                }};
  };
  const auto calls = [=] {
    return Calls{
        {{floats({4, 3})}, WEFT_CALL(op(x[0], 0)), "tf." + name + "(x[0])"},
        {{integers({2, 9}, 0, 3)}, WEFT_CALL(op(x[0], -1)), "tf." + name + "(x[0], -1)"},
    };
  };
  return {.name = name,
          .calls = calls,
          .derivatives = 0,
          .refusals = {{[=] { op(ones({0}), 0); }, {name + ": ", "empty axis"}},
                       {[=] { op(scalar(1), 0); }, {name + ": axis 0 is out of range for rank 0"}}},
          .sampler = {sample}};
}

double total(const Doubles& values, DType /*dtype*/) {
  double result = 0;
  for (const double value : values) result += value;
  return result;
}

double average(const Doubles& values, DType dtype) {
  return total(values, dtype) / static_cast<double>(values.size());
}

double product(const Doubles& values, DType dtype) {
  double result = 1;
  for (const double value : values) {
    result = dtype == DType::int32
                 ? static_cast<int32_t>(std::llround(result) * std::llround(value))
                 : result * value;
  }
  return result;
}

template <int kSign>
double extreme(const Doubles& values, DType dtype) {
  if (values.empty() && dtype == DType::boolean) return kSign < 0 ? 1 : 0;
  if (values.empty() && dtype == DType::int32) return kSign < 0 ? INT32_MAX : INT32_MIN;
  if (values.empty()) return -kSign * HUGE_VAL;
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return NAN;
  return values[std::llround(bestIndex<kSign>(values, dtype))];
}

double sumSlack(const Doubles& values, double /*result*/) {
  double magnitudes = 0;
  for (const double value : values) magnitudes += std::abs(value);
  return 1e-6 * magnitudes;
}

double meanSlack(const Doubles& values, double result) {
  return sumSlack(values, result) / static_cast<double>(values.size());
}
double productSlack(const Doubles& values, double result) {
  return 0x1p-24 * static_cast<double>(values.size()) * std::abs(result);
}

std::vector<OpRow> reductionRows() {
  return {
      reduction("sum", sum, {total, DType::int32, sumSlack}),
      reduction("mean", mean, {average, DType::float32, meanSlack}),
      reduction("prod", prod, {product, DType::int32, productSlack, kRealDTypes, {0.97, 1.03}}),
      reduction("min", min, {extreme<-1>}),
      reduction("max", max, {extreme<1>}),
      reduction("all", all, {extreme<-1>, {}, nullptr, {DType::boolean}}),
      reduction("any", any, {extreme<1>, {}, nullptr, {DType::boolean}}),
      indexReduction("argMin", argMin, {bestIndex<-1>}),
      indexReduction("argMax", argMax, {bestIndex<1>}),
  };
}

const OpRows kReductionRows(reductionRows);

}  // namespace
}  // namespace weft::test

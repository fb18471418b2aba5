#include <algorithm>
#include <cmath>

#include "ops/row.h"

namespace weft::test {
namespace {

/// The dtype of a result, from the highest of the operands'.
enum class Gives : uint8_t { same, atLeastInt, floats, bools };

using OnDoubles = double (*)(double a, double b);
using OnIntegers = int64_t (*)(int64_t a, int64_t b);

/// What a row says of its op. A unary op's references ignore b.
struct Facts {
  Gives gives;
  OnDoubles onDoubles;
  double ulps = 0;
  Interval domain = {};
  OnIntegers onIntegers = nullptr;  ///< Where `onDoubles` won't do for them.
  std::vector<DType> dtypes = kRealDTypes;
  OnDoubles slack = nullptr;  ///< An absolute error that is allowed in place of `ulps`.
};

Ref apply(std::string_view name, const Facts& facts, const Refs& in) {
  const DType highest = std::max(in.front().dtype, in.back().dtype);
  const std::array byRule{highest, std::max(highest, DType::int32), DType::float32, DType::boolean};
  const DType dtype = byRule[static_cast<size_t>(facts.gives)];
  const bool inIntegers = highest != DType::float32 && dtype != DType::float32;
  return tabulate(broadcastOf(in), dtype, [&](const Index& index) -> double {
    double a = in.front().at(index);
    double b = in.back().at(index);
    // Beside a float an int32 is rounded, except where it is compared, or divided by whole numbers.
    const auto isInt32 = [](double x) { return x == std::trunc(x) && x >= -0x1p31 && x < 0x1p31; };
    const bool divides = (name == "mod" || name == "floorDiv") && isInt32(a) && isInt32(b);
    if (!inIntegers && divides && std::min(in[0].dtype, in[1].dtype) == DType::int32 &&
        std::abs(b) > 1) {
      return static_cast<double>(facts.onIntegers(std::llround(a), std::llround(b)));
    }
    if (!inIntegers && facts.gives != Gives::bools) {
      if (in.front().dtype == DType::int32) a = static_cast<float>(a);
      if (in.back().dtype == DType::int32) b = static_cast<float>(b);
    }
    if (!inIntegers) return facts.onDoubles(a, b);
    const int64_t whole = facts.onIntegers != nullptr
                              ? facts.onIntegers(std::llround(a), std::llround(b))
                              : std::llround(facts.onDoubles(a, b));
    return dtype == DType::boolean ? static_cast<int>(whole != 0) : static_cast<int32_t>(whole);
  });
}

OpRow row(const std::string& name, int arity, const std::function<Outputs(const Tensors&)>& run,
          const Facts& facts) {
  const auto sample = [=](Random& random, DType dtype, int64_t size) {
    const Shape shape = random.shape(size);
    Refs inputs{random.array(arity == 1 ? shape : random.within(shape), dtype, facts.domain)};
    if (arity == 2) {
      const bool mixes = facts.dtypes.size() > 1 && random.oneIn(4);
      inputs.push_back(random.array(
          random.within(shape), mixes ? kRealDTypes[random.between(0, 2)] : dtype, facts.domain));
    }
    return Call{tensorsOf(inputs), run, [=](const Refs& in) {
                  Ref expected = apply(name, facts, in);
                  for (size_t i = 0; facts.slack != nullptr && i < expected.values.size(); ++i) {
                    expected.slack.push_back(facts.slack(in[0].values[i], 0));
                  }
                  return expected;
                }};
  };
  OpRow made{.name = name,
             .derivatives = facts.gives != Gives::bools && facts.dtypes.size() > 1 ? 2 : 0,
             .sampler = {sample, facts.dtypes, facts.ulps, true}};
  const DType dtype = facts.dtypes[0];
  const auto on = [=](const Tensor& a, const Tensor& b) { run({a, b}); };
  const auto onText = [=] { on(tensor({"text"}), ones({1}, dtype)); };
  const auto onMisfits = [=] { on(ones({2, 3}, dtype), ones({4}, dtype)); };
  const char* misfit = ": shapes [2,3] and [4] do not broadcast: 3 and 4 differ on the last axis";
  made.refusals = {{onText, {name + ": ", "argument '", "string"}},
                   {[=] { on(Tensor(), Tensor()); }, {name + ": ", "no value"}}};
  if (arity == 2) made.refusals.push_back({onMisfits, {name + misfit}});
  return made;
}

OpRow unary(const std::string& name, Tensor (*op)(const Tensor&), const Facts& facts) {
  return row(name, 1, WEFT_CALL(op(x[0])), facts);
}

OpRow binary(const std::string& name, Tensor (*op)(const Tensor&, const Tensor&),
             const Facts& facts) {
  return row(name, 2, WEFT_CALL(op(x[0], x[1])), facts);
}

OpRow geluRow(const std::string& name, Tensor (*op)(const Tensor&), OnDoubles reference) {
  const auto slack = [](double a, double /*b*/) { return a > 0 ? 0 : 1e-7 * std::min(-a, 1.0); };
  return unary(name, op, {Gives::floats, reference, 4, {-6, 4}, nullptr, kRealDTypes, slack});
}

OpRow whereRow() {
  const auto sample = [](Random& random, DType dtype, int64_t size) {
    const Shape shape = random.shape(size);
    return Call{tensorsOf({random.array(random.within(shape), DType::boolean),
                           random.array(random.within(shape), dtype),
                           random.array(random.within(shape), kRealDTypes[random.between(0, 2)])}),
                [](const Tensors& in) { return where(in[0], in[1], in[2]); },
                [](const Refs& in) {
                  return tabulate(
                      broadcastOf(in), std::max(in[1].dtype, in[2].dtype),
                      [&](const Index& i) { return in[in[0].at(i) != 0 ? 1 : 2].at(i); });
                }};
  };
  return {.name = "where",
          .refusals = {WEFT_REFUSAL(where(ones({2}), 1, 2),
                                    "where: argument 'condition' must be bool, but is float32")},
          .sampler = {sample, kRealDTypes, 0, true}};
}

Calls castCalls() {
  const auto kernel = [](const Tensor& x, DType dtype) {
    return runKernel("Cast", {x}, {{"dtype", dtype}});
  };
  return {
      {{floats({5})}, WEFT_CALL(cast(x[0], DType::complex64)), "tf.cast(x[0], 'complex64')"},
      {{integers({9}, -1, 1)}, WEFT_CALL(cast(x[0], DType::boolean)), "tf.cast(x[0], 'bool')"},
      {{floats({9})}, WEFT_CALL(kernel(x[0], DType::int32)), "tf.cast(x[0], 'int32')", false},
      {{tensor({1, 0}), tensor({0, 1})},
       WEFT_CALL(kernel(complex(x[0], x[1]), DType::boolean)),
       "tf.cast(tf.complex(x[0], x[1]), 'bool')",
       false},
  };
}

OpRow castRow() {
  const auto sample = [](Random& random, DType dtype, int64_t size) {
    const DType to = kRealDTypes[random.between(0, 2)];
    const auto convert = [=](double x) -> double {
      if (to == DType::int32)
        return std::isnan(x) ? 0 : std::clamp(std::trunc(x), -0x1p31, 0x1p31 - 1) + 0.0;
      return to == DType::boolean ? static_cast<int>(x != 0) : x;
    };
    return Call{{random.array(random.shape(size), dtype).toTensor()},
                [=](const Tensors& in) { return cast(in[0], to); },
                [=](const Refs& in) {
                  return tabulate(in[0].shape, to,
                                  [&](const Index& i) { return convert(in[0].at(i)); });
                }};
  };
  return {.name = "cast",
          .calls = castCalls,
          .refusals = {WEFT_REFUSAL(cast(ones({2}), DType::string),
                                    "cast: float32 can't be cast to string"),
                       WEFT_REFUSAL(cast(tensor({"a"}), DType::int32), "cast", "string")},
          .sampler = {sample, kRealDTypes, 0, true}};
}

OpRow withStrings(OpRow equality) {
  equality.calls = [] {
    return Calls{{{tensor({{"a", "", "é"}, {"dd", "e", "f"}}), tensor({"a", "e", "é"})},
                  WEFT_CALL(x[0] == x[1]),
                  "tf.equal(x[0], x[1])"}};
  };
  equality.refusals.push_back(WEFT_REFUSAL(tensor({"a"}) == 1, "equal", "string"));
  return equality;
}

// Python's definitions, which NumPy follows.

double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t wholeModulo(int64_t a, int64_t b) { return b == 0 ? 0 : (a % b + b) % b; }
int64_t wholeQuotient(int64_t a, int64_t b) { return b == 0 ? 0 : (a - wholeModulo(a, b)) / b; }

int64_t wholePower(int64_t a, int64_t b) {
  if (b < 0) return std::abs(a) == 1 ? wholePower(a, -b) : 0;
  if (b == 0) return 1;
  const int64_t half = wholePower(a, b / 2);
  return static_cast<int32_t>(static_cast<int32_t>(half * half) * (b % 2 == 0 ? 1 : a));
}

double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b); }
double softplusOf(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

/// The float32 that a difference rounds to. Finite differences' inputs aren't floats, and skip it.
double rounded(double a, double b) {
  return a == static_cast<float>(a) && b == static_cast<float>(b) ? static_cast<float>(a - b)
                                                                  : a - b;
}

#define REAL(...) \
  []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return __VA_ARGS__; }
#define WHOLE(...) \
  []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b) -> int64_t { return __VA_ARGS__; }
#define UNARY(name, ...) unary(#name, name, {__VA_ARGS__})
#define BINARY(name, ...) binary(#name, name, {__VA_ARGS__})

std::vector<OpRow> elementwiseRows() {
  using enum Gives;
  constexpr Interval kPositive{0.2, 4};
  constexpr Interval kUnit{-0.9, 0.9};
  const std::vector kBool{DType::boolean};
  return {
      BINARY(add, same, REAL(a + b)),
      BINARY(sub, same, REAL(a - b)),
      BINARY(mul, same, REAL(a * b), 0, {}, WHOLE(a * b)),
      BINARY(div, same, REAL(a / b), 0, {}, wholeQuotient),
      BINARY(divNoNan, same, REAL(b == 0 ? 0 : a / b), 0, {}, wholeQuotient),
      BINARY(floorDiv, atLeastInt, REAL(std::floor(static_cast<float>(a / b))), 0, {},
             wholeQuotient),
      BINARY(mod, same, modulo, 0, {}, wholeModulo),
      BINARY(pow, same, REAL(std::pow(a, b)), 4, kPositive, wholePower),
      BINARY(squaredDifference, same, REAL(rounded(a, b) * rounded(a, b)), 0, {},
             WHOLE(wholePower(static_cast<int32_t>(a - b), 2))),
      BINARY(maximum, atLeastInt, larger),
      BINARY(minimum, atLeastInt, REAL(-larger(-a, -b))),
      BINARY(bitwiseAnd, same, nullptr, 0, {}, WHOLE(a & b), {DType::int32}),
      UNARY(neg, same, REAL(-a)),
      UNARY(abs, same, REAL(std::abs(a))),
      UNARY(sign, same,
            REAL(a > 0   ? 1
                 : a < 0 ? -1
                         : 0)),
      UNARY(square, same, REAL(a * a), 0, {}, WHOLE(a * a)),
      UNARY(reciprocal, floats, REAL(1 / a)),
      UNARY(sqrt, floats, REAL(std::sqrt(a)), 0, kPositive),
      UNARY(rsqrt, floats, REAL(1 / std::sqrt(a)), 4, kPositive),
      UNARY(floor, same, REAL(std::floor(a))),
      UNARY(ceil, same, REAL(std::ceil(a))),
      UNARY(round, same, REAL(std::nearbyint(a))),

      UNARY(exp, floats, REAL(std::exp(a)), 4),
      UNARY(expm1, floats, REAL(std::expm1(a)), 4),
      UNARY(log, floats, REAL(std::log(a)), 4, kPositive),
      UNARY(log1p, floats, REAL(std::log1p(a)), 4, {-0.8, 3}),
      UNARY(erf, floats, REAL(std::erf(a)), 4),
      UNARY(sin, floats, REAL(std::sin(a)), 4),
      UNARY(cos, floats, REAL(std::cos(a)), 4),
      UNARY(tan, floats, REAL(std::tan(a)), 4, {-1.3, 1.3}),
      BINARY(atan2, floats, REAL(std::atan2(a, b)), 4),
      UNARY(asin, floats, REAL(std::asin(a)), 4, kUnit),
      UNARY(acos, floats, REAL(std::acos(a)), 4, kUnit),
      UNARY(atan, floats, REAL(std::atan(a)), 4),
      UNARY(sinh, floats, REAL(std::sinh(a)), 4),
      UNARY(cosh, floats, REAL(std::cosh(a)), 4),
      UNARY(tanh, floats, REAL(std::tanh(a)), 4),
      UNARY(asinh, floats, REAL(std::asinh(a)), 4),
      // Emscripten's acosh gives a number far below -1.
      UNARY(acosh, floats, REAL(a < 1 ? NAN : std::acosh(a)), 4, {1.2, 5}),
      UNARY(atanh, floats, REAL(std::atanh(a)), 4, kUnit),

      UNARY(sigmoid, floats, REAL(1 / (1 + std::exp(-a))), 4),
      UNARY(softplus, floats, REAL(softplusOf(a)), 4),
      UNARY(logSigmoid, floats, REAL(-softplusOf(-a)), 4),
      UNARY(relu, same, REAL(larger(a, 0))),
      UNARY(relu6, same, REAL(std::clamp(a, 0.0, 6.0)), 0, {-3, 9}),
      UNARY(elu, floats, REAL(a > 0 ? a : std::expm1(a)), 4),
      UNARY(selu, floats,
            REAL(1.0507009873554805 * (a > 0 ? a : 1.6732632423543772 * std::expm1(a))), 4),
      geluRow("gelu", gelu, REAL(a < -99 ? 0 : a * std::erfc(-a / std::sqrt(2)) / 2)),
      geluRow("geluTanh", geluTanh,
              REAL(a < -99 ? 0
                           : a * (1 + std::tanh(std::sqrt(2 / M_PI) * (a + 0.044715 * a * a * a))) /
                                 2)),
      BINARY(prelu, floats, REAL(a < 0 ? a * b : a)),
      unary("leakyRelu", [](const Tensor& x) { return leakyRelu(x, 0.25); },
            {floats, REAL(a < 0 ? a / 4 : a)}),
      unary("step", [](const Tensor& x) { return step(x, -2); },
            {same, REAL(std::isnan(a) ? a
                        : a > 0       ? 1
                                      : -2)}),
      unary("clipByValue", [](const Tensor& x) { return clipByValue(x, -1, 2); },
            {same, REAL(std::clamp(a, -1.0, 2.0))}),

      withStrings(BINARY(equal, bools, REAL(a == b))),
      BINARY(notEqual, bools, REAL(a != b)),
      BINARY(less, bools, REAL(a < b)),
      BINARY(lessEqual, bools, REAL(a <= b)),
      BINARY(greater, bools, REAL(a > b)),
      BINARY(greaterEqual, bools, REAL(a >= b)),
      UNARY(isNaN, bools, REAL(std::isnan(a))),
      UNARY(isInf, bools, REAL(std::isinf(a))),
      UNARY(isFinite, bools, REAL(std::isfinite(a))),
      BINARY(logicalAnd, bools, REAL(a != 0 && b != 0), 0, {}, nullptr, kBool),
      BINARY(logicalOr, bools, REAL(a != 0 || b != 0), 0, {}, nullptr, kBool),
      BINARY(logicalXor, bools, REAL(a != b), 0, {}, nullptr, kBool),
      UNARY(logicalNot, bools, REAL(a == 0), 0, {}, nullptr, kBool),
      whereRow(),
      castRow(),
  };
}

const OpRows kElementwiseRows(elementwiseRows);

}  // namespace
}  // namespace weft::test

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <cmath>

#include "base/dtype.h"
#include "base/shape.h"
#include "eager/deferral.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/reduce/reduce.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

using Kind = Reduction::Kind;

struct Row {
  std::string_view op;
  std::string_view kernel;
  Kind kind;
  std::optional<double> ofNothing;  ///< The result for an empty axis, if there is one.
  bool logical = false;
};

constexpr Row kSum{"sum", "Sum", Kind::sum, 0};
constexpr Row kProd{"prod", "Prod", Kind::prod, 1};
constexpr Row kMin{"min", "Min", Kind::min, HUGE_VAL};
constexpr Row kMax{"max", "Max", Kind::max, -HUGE_VAL};
constexpr Row kAll{"all", "All", Kind::min, 1, true};
constexpr Row kAny{"any", "Any", Kind::max, 0, true};
constexpr Row kArgMin{"argMin", "ArgMin", Kind::argMin, {}};
constexpr Row kArgMax{"argMax", "ArgMax", Kind::argMax, {}};

Tensor reduceKernel(const Row& row, const Tensor& given, const Attrs& attrs) {
  if (row.kind == Kind::sum && given.dtype() == DType::complex64) {
    return complex(reduceKernel(row, real(given), attrs), reduceKernel(row, imag(given), attrs));
  }
  if (row.logical) expectDType(row.op, "x", given.dtype(), DType::boolean);
  expectNumeric(row.op, "x", given.dtype());
  expectReal(row.op, "x", given.dtype());
  TensorAccess::node(row.op, given);

  const ir::Reduce plan(row.op, given.shape(), attrs);
  const Reduction reduction{row.kind, plan.folds};
  const bool counts = row.kind == Kind::sum || row.kind == Kind::prod;
  const Tensor x = cast(given, promote(given.dtype(), counts ? DType::int32 : DType::boolean));
  if (reduction.givesIndices() && (plan.folds.size() > 1 || plan.count > kMaxInt32)) {
    fail(row.op, "it takes one axis, of at most 2^31 - 1 elements");
  }
  if (plan.count == 0 && !row.ofNothing) {
    fail(row.op, "there is no result along an empty axis of shape {}", x.shape());
  }
  if (x.size() == 0) {
    const DType dtype = reduction.givesIndices() ? DType::int32 : x.dtype();
    const double value = row.ofNothing.value_or(0);
    return broadcastTo(constant(dtype == DType::boolean ? std::max(value, 0.0) : value, dtype),
                       plan.shape);
  }
  if (plan.count == 1 && !reduction.givesIndices()) return reshape(x, plan.shape);
  return TensorAccess::make(plan.shape,
                            reduce(row.kernel, TensorAccess::node(row.op, x), reduction));
}

Tensor dividedBy(const Tensor& x, const Tensor& count) {
  return x.dtype() == DType::complex64 ? complex(real(x) / count, imag(x) / count) : x / count;
}

Tensor meanOf(const Tensor& x, const Attrs& attrs) {
  expectNumeric("mean", "x", x.dtype());
  const int64_t count = ir::Reduce("mean", x.shape(), attrs).count;
  const DType result = promote(x.dtype(), DType::float32);
  const Tensor total =
      reduceKernel(kSum, cast(x, isWide(x.dtype()) ? DType::float64 : result), attrs);
  return cast(dividedBy(total, count), result);
}

Tensor sumOf(const Tensor& x, const Attrs& attrs) { return reduceKernel(kSum, x, attrs); }

/// A loss mostly ends in a sum or a mean of everything, which no gradient needs and `grad` drops.
/// So under a tape that pass waits until its value is wanted.
void addLossKernel(std::string_view name, std::string_view op,
                   Tensor (*compute)(const Tensor&, const Attrs&)) {
  addComposedKernel(name, [=](const Tensors& inputs, const Attrs& attrs) -> Tensors {
    Tensor x = expectInputs(op, inputs, 1)[0];
    const bool mayWait = TensorAccess::trace(x) != 0 && isFloating(x.dtype()) && defersAt(x.size());
    const Shape shape = mayWait ? ir::Reduce(op, x.shape(), attrs).shape : Shape();
    if (!mayWait || shape.elements() != 1) return {compute(x, attrs)};
    TensorAccess::setTrace(x, 0);
    return {putOff(shape, widened(x.dtype()), [=] { return compute(x, attrs); })};
  });
}

Tensor run(std::string_view kernel, const Tensor& x, const Axes& axes, bool keepDims) {
  Attrs attrs{{"keepDims", keepDims}};
  if (const auto& list = axes.list()) attrs.add({"axis", *list});
  return runKernel1(kernel, {x}, attrs);
}

/// A reduction's result or gradient, with the folded axes put back so that it broadcasts.
Tensor unfolded(const Tensor& result, const GradientCall& call) {
  return reshape(result, ir::Reduce("gradient", call.inputs[0].shape(), call.attrs).keptShape);
}

Tensors sumGradient(const GradientCall& call) {
  return {broadcastTo(unfolded(call.dys[0], call), call.inputs[0].shape())};
}

Tensors meanGradient(const GradientCall& call) {
  const Shape& shape = call.inputs[0].shape();
  const ir::Reduce plan("mean", shape, call.attrs);
  return {broadcastTo(dividedBy(reshape(call.dys[0], plan.keptShape), plan.count), shape)};
}

/// Tied elements share the gradient. None equals a result of NaN, so their count can be 0.
Tensors extremumGradient(const GradientCall& call) {
  const Tensor isExtreme = call.inputs[0] == unfolded(call.outputs[0], call);
  const Tensor ties = maximum(cast(sumOf(isExtreme, call.attrs), call.dys[0].dtype()), 1);
  return {where(isExtreme, unfolded(call.dys[0] / ties, call), 0)};
}

/// For each element of a matrix, the product of the others in its row. It pairs neighbours and
/// recurses, so it needs no division and is right, to any order, where x has zeros.
Tensor productsOfOthers(const Tensor& x) {
  const int64_t rows = x.shape()[0];
  const int64_t length = x.shape()[1];
  if (length <= 1) return onesLike(x);
  const int64_t half = ceilDiv(length, 2);
  const Tensor pairs = reshape(pad(x, {{0, 0}, {0, 2 * half - length}}, 1), {rows, half, 2});
  const Tensor left = slice(pairs, 0, {-1, -1, 1});
  const Tensor right = slice(pairs, {0, 0, 1});
  const Tensor others = expandDims(productsOfOthers(reshape(left * right, {rows, half})), -1);
  return slice(reshape(others * concat({right, left}, 2), {rows, 2 * half}), 0, {-1, length});
}

Tensors prodGradient(const GradientCall& call) {
  const Tensor& x = call.inputs[0];
  const ir::Reduce plan("prod", x.shape(), call.attrs);
  std::vector<int> foldedLast;
  std::vector<int> back(x.rank());
  for (const bool folded : {false, true}) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (plan.axes[axis] != folded) continue;
      back[axis] = static_cast<int>(foldedLast.size());
      foldedLast.push_back(axis);
    }
  }
  const Tensor moved = transpose(x, foldedLast);
  const Tensor others = productsOfOthers(reshape(moved, {plan.shape.elements(), plan.count}));
  return {transpose(reshape(others, moved.shape()), back) * unfolded(call.dys[0], call)};
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Sum", x, axes, keepDims);
}
Tensor mean(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Mean", x, axes, keepDims);
}
Tensor prod(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Prod", x, axes, keepDims);
}
Tensor min(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Min", x, axes, keepDims);
}
Tensor max(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Max", x, axes, keepDims);
}
Tensor all(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("All", x, axes, keepDims);
}
Tensor any(const Tensor& x, const Axes& axes, bool keepDims) {
  return run("Any", x, axes, keepDims);
}
Tensor argMin(const Tensor& x, int axis) { return run("ArgMin", x, axis, false); }
Tensor argMax(const Tensor& x, int axis) { return run("ArgMax", x, axis, false); }

void registerReduceOps() {
  for (const Row* row : {&kProd, &kMin, &kMax, &kAll, &kAny, &kArgMin, &kArgMax}) {
    addComposedKernel(row->kernel, [row](const Tensors& inputs, const Attrs& attrs) {
      return Tensors{reduceKernel(*row, expectInputs(row->op, inputs, 1)[0], attrs)};
    });
  }
  addLossKernel("Sum", "sum", sumOf);
  addLossKernel("Mean", "mean", meanOf);
  addGradient("Sum", sumGradient);
  addGradient("Mean", meanGradient);
  addGradient("Prod", prodGradient);
  addGradient("Min", extremumGradient);
  addGradient("Max", extremumGradient);
}

}  // namespace weft

#include "ir/reduce/reduce.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include "eager/apply.h"
#include "eager/recording/recorder.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

using Kind = Reduction::Kind;

template <class Def>
ir::ReducePlan planFor(const Def& op, const Tensor& x) {
  return op.infer(std::array{typeOf(x)});
}

/// The backend takes a deferred x block by block, so that it is never stored.
Tensor folded(std::string_view kernel, const ir::ReducePlan& plan, const Tensor& x) {
  const auto& [dtype, shape] = plan.result;
  if (x.dtype() == DType::complex64) {
    ir::ReducePlan parts = plan;
    parts.result.dtype = DType::float32;
    return complex(folded(kernel, parts, real(x)), folded(kernel, parts, imag(x)));
  }
  const Tensor terms = x.dtype() == DType::boolean ? cast(x, dtype) : x;
  if (Recorder* recorder = Recorder::current()) {
    if (auto result = recorder->recordReduction(plan, terms)) return *result;
  }
  if (x.size() == 0) return broadcastTo(constant(plan.resultOfNothing(), dtype), shape);
  if (plan.count == 1 && !plan.reduction.givesIndices()) return reshape(terms, shape);
  return TensorAccess::make(shape,
                            reduce(kernel, TensorAccess::node(kernel, terms), plan.reduction));
}

Tensor dividedBy(const Tensor& x, const Tensor& count) {
  return x.dtype() == DType::complex64 ? complex(real(x) / count, imag(x) / count) : x / count;
}

Tensor sumOf(const ir::ReducePlan& plan, const Tensor& x) { return folded("Sum", plan, x); }

Tensor meanOf(const ir::ReducePlan& plan, const Tensor& x) {
  const Tensor terms = cast(x, isWide(x.dtype()) ? DType::float64 : plan.result.dtype);
  return cast(dividedBy(sumOf(plan, terms), plan.count), plan.result.dtype);
}

/// A loss mostly ends in a sum or a mean of everything, which no gradient needs and `grad` drops.
/// So under a tape that pass waits until its value is wanted.
template <class Def, auto kCompute>
Tensor lossOf(const Def& op, TensorSpan inputs) {
  const ir::ReducePlan plan = planFor(op, inputs[0]);
  const bool mayWait = TensorAccess::trace(inputs[0]) != 0 && isFloating(inputs[0].dtype()) &&
                       defersAt(inputs[0].size()) && plan.result.shape.elements() == 1;
  if (!mayWait) return kCompute(plan, inputs[0]);
  Tensor x = inputs[0];
  TensorAccess::setTrace(x, 0);
  return putOff(plan.result.shape, x.dtype(), [=] { return kCompute(plan, x); });
}

template <class... Defs>
void addFolds() {
  (addComposed<Defs>([](const Defs& op, TensorSpan inputs) {
     return folded(Defs::kSchema.name, planFor(op, inputs[0]), inputs[0]);
   }),
   ...);
}

/// Each round multiplies one half of the rows by the other.
Tensor complexProd(const ir::Prod& op, TensorSpan inputs) {
  Tensor products = inputs[0];
  const ir::ReducePlan plan = planFor(op, products);
  if (products.size() == 0) return ones(plan.result.shape, DType::complex64);
  for (const auto& [outer, rows, columns] : plan.reduction.folds) {
    products = reshape(products, {outer, rows, columns});
    for (int64_t left = rows; left > 1; left = products.shape()[1]) {
      const int64_t half = left / 2;
      const Tensors pieces = split(products, {half, half, left % 2}, 1);
      products = concat({pieces[0] * pieces[1], pieces[2]}, 1);
    }
  }
  return reshape(products, plan.result.shape);
}

template <class Def>
Tensor reduceBy(const Tensor& x, const Axes& axes, bool keepDims) {
  Def op;
  if (axes.list()) op.axis = *axes.list();
  op.keepDims = keepDims;
  return apply(op, {x});
}

Tensors sumGradient(const ir::Sum& op, const Backward& call) {
  const Tensor& x = call.inputs[0];
  return {broadcastTo(reshape(call.dys[0], planFor(op, x).keptShape), x.shape())};
}

Tensors meanGradient(const ir::Mean& op, const Backward& call) {
  const Tensor& x = call.inputs[0];
  const ir::ReducePlan plan = planFor(op, x);
  return {broadcastTo(dividedBy(reshape(call.dys[0], plan.keptShape), plan.count), x.shape())};
}

/// Tied elements share the gradient. None equals a result of NaN, so their count can be 0.
Tensors extremumGradient(const ir::Reduce& op, const Backward& call) {
  const ir::ReducePlan count =
      op.plan("gradient", Kind::sum, {DType::int32, call.inputs[0].shape()});
  const Tensor isExtreme = call.inputs[0] == reshape(call.outputs[0], count.keptShape);
  const Tensor ties = maximum(cast(sumOf(count, isExtreme), call.dys[0].dtype()), 1);
  return {where(isExtreme, reshape(call.dys[0] / ties, count.keptShape), 0)};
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

Tensors prodGradient(const ir::Prod& op, const Backward& call) {
  const Tensor& x = call.inputs[0];
  const ir::ReducePlan plan = planFor(op, x);
  std::vector<int> foldedLast;
  std::vector<int> back(x.rank());
  for (const bool isFolded : {false, true}) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (plan.axes[axis] != isFolded) continue;
      back[axis] = static_cast<int>(foldedLast.size());
      foldedLast.push_back(axis);
    }
  }
  const Tensor moved = transpose(x, foldedLast);
  const Tensor others =
      productsOfOthers(reshape(moved, {plan.result.shape.elements(), plan.count}));
  return {transpose(reshape(others, moved.shape()), back) * reshape(call.dys[0], plan.keptShape)};
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Sum>(x, axes, keepDims);
}
Tensor mean(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Mean>(x, axes, keepDims);
}
Tensor prod(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Prod>(x, axes, keepDims);
}
Tensor min(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Min>(x, axes, keepDims);
}
Tensor max(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Max>(x, axes, keepDims);
}
Tensor all(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::All>(x, axes, keepDims);
}
Tensor any(const Tensor& x, const Axes& axes, bool keepDims) {
  return reduceBy<ir::Any>(x, axes, keepDims);
}
Tensor argMin(const Tensor& x, int axis) { return reduceBy<ir::ArgMin>(x, axis, false); }
Tensor argMax(const Tensor& x, int axis) { return reduceBy<ir::ArgMax>(x, axis, false); }

void registerReduceOps() {
  addFolds<ir::Prod, ir::Min, ir::Max, ir::All, ir::Any, ir::ArgMin, ir::ArgMax>();
  addComposed<ir::Sum>(lossOf<ir::Sum, sumOf>);
  addComposed<ir::Mean>(lossOf<ir::Mean, meanOf>);
  addRewrite<ir::Prod>(hasComplexInput, complexProd);
  addGradient<ir::Sum>(sumGradient);
  addGradient<ir::Mean>(meanGradient);
  addGradient<ir::Prod>(prodGradient);
  addGradient<ir::Min>(extremumGradient);
  addGradient<ir::Max>(extremumGradient);
}

}  // namespace weft

#include "ir/indexing/sort.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>
#include <weft/search.h>

#include "base/dtype.h"
#include "eager/bare_number.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"
#include "ops/elementwise/elementwise.h"
#include "ops/results.h"

namespace weft {
namespace {

/// The values are some of x's own, so its dtype holds them.
Tensors narrowTopK(const ir::TopK& op, TensorSpan inputs) {
  const DType dtype = inputs[0].dtype();
  const auto top = applyAs<ValuesAndIndices, 2>(op, {cast(inputs[0], widened(dtype))});
  return {cast(top.values, dtype), top.indices};
}

/// A bare number is rounded to float32 only among float32s.
Tensor soughtIn(const Tensor& sequence, const Tensor& values) {
  const auto number = values.defined() ? bareNumberOf(values) : std::nullopt;
  if (!number || widened(sequence.dtype()) == DType::float32) return values;
  const Tensor exact = constant(*number, number->isInt64() ? DType::int64 : DType::float64);
  return reshape(exact, values.shape());
}

}  // namespace

ValuesAndIndices topk(const Tensor& x, int64_t k, bool sorted) {
  return applyAs<ValuesAndIndices, 2>(ir::TopK{k, sorted}, {x});
}

Tensor inTopK(const Tensor& predictions, const IndexTensor& targets, int64_t k) {
  const Shape& shape = predictions.shape();
  if (!isReal(predictions.dtype()) || shape.empty()) {
    fail("inTopK", "argument 'predictions' must be real and have an axis, but is {} of shape {}",
         predictions.dtype(), shape);
  }
  const int last = shape.rank() - 1;
  expectIndices("inTopK", "targets", targets.dtype());
  expectShape("inTopK", "targets", targets.shape(), std::span(shape.begin(), last));
  if (k < 1 || k > shape[last]) {
    fail("inTopK", "k {} is not from 1 to the length of the last axis of shape {}", k, shape);
  }
  return any(topk(predictions, k, false).indices == expandDims(targets, -1), -1);
}

Tensor searchSorted(const Tensor& sortedSequence, const Tensor& values, std::string_view side) {
  return apply(ir::SearchSorted{std::string(side)},
               {sortedSequence, soughtIn(sortedSequence, values)});
}

Tensor lowerBound(const Tensor& sortedSequence, const Tensor& values) {
  return searchSorted(sortedSequence, values, "left");
}

Tensor upperBound(const Tensor& sortedSequence, const Tensor& values) {
  return searchSorted(sortedSequence, values, "right");
}

void registerSortOps() {
  addRewrite<ir::TopK>([](TensorSpan inputs) { return isNarrow(inputs[0].dtype()); }, narrowTopK);
  // The values are a gather from each row.
  addGradient<ir::TopK>([](const ir::TopK& /*op*/, const Backward& call) {
    const Shape& shape = call.inputs[0].shape();
    return Tensors{
        apply(ir::GatherV2Grad{{-1, shape.rank() - 1}, shape}, {call.dys[0], call.outputs[1]})};
  });
}

}  // namespace weft

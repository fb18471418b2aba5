#include "ir/indexing/sort.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>
#include <weft/search.h>

#include "base/dtype.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"
#include "ops/results.h"

namespace weft {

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
  expectDType("inTopK", "targets", targets.dtype(), DType::int32);
  expectShape("inTopK", "targets", targets.shape(), std::span(shape.begin(), last));
  if (k < 1 || k > shape[last]) {
    fail("inTopK", "k {} is not from 1 to the length of the last axis of shape {}", k, shape);
  }
  return any(topk(predictions, k, false).indices == expandDims(targets, -1), -1);
}

Tensor searchSorted(const Tensor& sortedSequence, const Tensor& values, std::string_view side) {
  return apply(ir::SearchSorted{std::string(side)}, {sortedSequence, values});
}

Tensor lowerBound(const Tensor& sortedSequence, const Tensor& values) {
  return searchSorted(sortedSequence, values, "left");
}

Tensor upperBound(const Tensor& sortedSequence, const Tensor& values) {
  return searchSorted(sortedSequence, values, "right");
}

void registerSortOps() {
  // The values are a gather from each row.
  addGradient<ir::TopK>([](const ir::TopK& /*op*/, const Backward& call) {
    const Shape& shape = call.inputs[0].shape();
    return Tensors{
        apply(ir::GatherV2Grad{{-1, shape.rank() - 1}, shape}, {call.dys[0], call.outputs[1]})};
  });
}

}  // namespace weft

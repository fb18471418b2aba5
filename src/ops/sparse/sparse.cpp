#include "ir/sparse/sparse.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/sparse.h>

#include "ops/indexing/gather.h"
#include "ops/results.h"
#include "ops/sparse/ragged.h"

namespace weft {
namespace {

Tensors sparseFillEmptyRowsGradient(const ir::SparseFillEmptyRows& /*op*/, const Backward& call) {
  const Tensor& values = call.inputs[1];
  const Tensor sources =
      sparse::sparseFillEmptyRows(call.inputs[0], indicesBelow(values.shape()[0]), call.inputs[2],
                                  scalar(values.size(), DType::int32))
          .outputValues;
  const auto [ofValues, ofDefault] = ops::gradientsOfRowsAndDefault(values, sources, call.dys[1]);
  return {Tensor(), ofValues, Tensor(), ofDefault};
}

Tensors sparseSegmentGradient(const Tensors& inputs, const Tensor& dy) {
  return {ops::gradientOfRows(inputs[0], inputs[1], gather(dy, inputs[2])), Tensor(), Tensor()};
}

Tensors sparseSegmentMeanGradient(const ir::SparseSegmentMean& /*op*/, const Backward& call) {
  const Tensor& segmentIds = call.inputs[2];
  const Tensor& dy = call.dys[0];
  const Tensor one = ones(std::vector<int64_t>(dy.rank(), 1), dy.dtype());
  const Tensor counts = sparse::sparseSegmentSum(one, zerosLike(segmentIds), segmentIds);
  return sparseSegmentGradient(call.inputs, dy / maximum(counts, 1));
}

}  // namespace

sparse::FilledRows sparse::sparseFillEmptyRows(const IndexTensor& indices, const Tensor& values,
                                               const IndexTensor& denseShape,
                                               const Tensor& defaultValue) {
  return applyAs<FilledRows, 4>(
      ir::SparseFillEmptyRows{},
      {indices, values, denseShape, ops::inDType(values.dtype(), defaultValue)});
}

sparse::Reshaped sparse::sparseReshape(const IndexTensor& inputIndices,
                                       const IndexTensor& inputShape, const Shape& newShape) {
  return applyAs<Reshaped, 2>(ir::SparseReshape{}, {inputIndices, inputShape, tensor(newShape)});
}

Tensor sparse::sparseSegmentSum(const Tensor& data, const IndexTensor& indices,
                                const IndexTensor& segmentIds) {
  return apply(ir::SparseSegmentSum{}, {data, indices, segmentIds});
}

Tensor sparse::sparseSegmentMean(const Tensor& data, const IndexTensor& indices,
                                 const IndexTensor& segmentIds) {
  return apply(ir::SparseSegmentMean{}, {data, indices, segmentIds});
}

void registerSparseOps() {
  addGradient<ir::SparseFillEmptyRows>(sparseFillEmptyRowsGradient);
  addGradient<ir::SparseSegmentSum>([](const ir::SparseSegmentSum& /*op*/, const Backward& call) {
    return sparseSegmentGradient(call.inputs, call.dys[0]);
  });
  addGradient<ir::SparseSegmentMean>(sparseSegmentMeanGradient);
}

}  // namespace weft

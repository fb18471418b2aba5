#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/sparse.h>

#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ops/indexing/gather.h"
#include "ops/sparse/ragged.h"

namespace weft {
namespace {

Tensors sparseFillEmptyRowsGradient(const GradientCall& call) {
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

Tensors sparseSegmentMeanGradient(const GradientCall& call) {
  const Tensor& segmentIds = call.inputs[2];
  const Tensor& dy = call.dys[0];
  const Tensor one = ones(std::vector<int64_t>(dy.rank(), 1));
  const Tensor counts = sparse::sparseSegmentSum(one, zerosLike(segmentIds), segmentIds);
  return sparseSegmentGradient(call.inputs, dy / maximum(counts, 1));
}

}  // namespace

sparse::FilledRows sparse::sparseFillEmptyRows(const IndexTensor& indices, const Tensor& values,
                                               const IndexTensor& denseShape,
                                               const Tensor& defaultValue) {
  const Tensors outputs = runKernel(
      "SparseFillEmptyRows", {indices, values, denseShape, ops::inDTypeOf(values, defaultValue)});
  return {outputs[0], outputs[1], outputs[2], outputs[3]};
}

sparse::Reshaped sparse::sparseReshape(const IndexTensor& inputIndices,
                                       const IndexTensor& inputShape, const Shape& newShape) {
  const Tensors outputs = runKernel("SparseReshape", {inputIndices, inputShape, tensor(newShape)});
  return {outputs[0], outputs[1]};
}

Tensor sparse::sparseSegmentSum(const Tensor& data, const IndexTensor& indices,
                                const IndexTensor& segmentIds) {
  return runKernel1("SparseSegmentSum", {data, indices, segmentIds});
}

Tensor sparse::sparseSegmentMean(const Tensor& data, const IndexTensor& indices,
                                 const IndexTensor& segmentIds) {
  return runKernel1("SparseSegmentMean", {data, indices, segmentIds});
}

void registerSparseOps() {
  addGradient("SparseFillEmptyRows", sparseFillEmptyRowsGradient);
  addGradient("SparseSegmentSum", [](const GradientCall& call) {
    return sparseSegmentGradient(call.inputs, call.dys[0]);
  });
  addGradient("SparseSegmentMean", sparseSegmentMeanGradient);
}

}  // namespace weft

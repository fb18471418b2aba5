#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include "base/shape.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/sparse/ragged.h"

namespace weft {
namespace {

/// The updates to a table, as updates to the rows of a matrix.
struct RowUpdates {
  Shape matrix;
  Tensor rows;
  Tensor updates;
};

RowUpdates asRowUpdates(std::string_view op, const Shape& table, const Tensor& given,
                        const Tensor& updates) {
  const Tensor indices = given.rank() == 1 ? expandDims(given, 1) : given;
  const ir::Coordinates at(op, table, indices.shape(), indices.dtype());
  expectShape(op, "updates", updates.shape(), at.slices);
  return {{at.rows, at.inner},
          flattenIndices(op, indices, table),
          reshape(updates, {at.count, at.inner})};
}

Tensor withRowsReplaced(const Tensor& matrix, int64_t length, const Tensor& rows,
                        const Tensor& updates) {
  return runKernel1("ReplaceRows", {matrix, rows, updates}, {{"length", length}});
}

Tensors scatterNdKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& given = expectInputs("scatterND", inputs, 2)[1];
  expectNumeric("scatterND", "updates", given.dtype());
  const Shape shape = attrs.integers("shape");
  const auto [matrix, rows, updates] = asRowUpdates("scatterND", shape, inputs[0], given);
  return {reshape(cast(unsortedSegmentSum(updates, rows, matrix[0]), given.dtype()), shape)};
}

Tensors tensorScatterUpdateKernel(const Tensors& inputs, const Attrs& /*attrs*/) {
  constexpr std::string_view kOp = "tensorScatterUpdate";
  const Tensor& table = expectInputs(kOp, inputs, 3)[0];
  expectDType(kOp, "updates", inputs[2].dtype(), table.dtype());
  const auto [matrix, rows, updates] = asRowUpdates(kOp, table.shape(), inputs[1], inputs[2]);
  const Tensor updated = withRowsReplaced(reshape(table, matrix), matrix[0], rows, updates);
  return {reshape(updated, table.shape())};
}

Tensors sparseToDenseKernel(const Tensors& inputs, const Attrs& attrs) {
  constexpr std::string_view kOp = "sparseToDense";
  const Tensor& indices = expectInputs(kOp, inputs, 3)[0];
  const Tensor& values = inputs[1];
  const Tensor& fallback = inputs[2];
  const Shape shape = attrs.integers("outputShape");
  const int64_t count = indices.rank() > 0 ? indices.shape()[0] : 1;
  const int64_t depth = indices.rank() > 1 ? indices.shape()[1] : 1;
  if (indices.rank() > 2 || depth != shape.rank()) {
    fail(kOp, "'sparseIndices' of shape {} don't name elements of shape {}", indices.shape(),
         shape);
  }
  if (values.rank() > 0) expectShape(kOp, "sparseValues", values.shape(), {count});
  expectRank(kOp, "defaultValue", fallback.shape(), 0);
  expectDType(kOp, "defaultValue", fallback.dtype(), values.dtype());
  const auto [matrix, rows, updates] =
      asRowUpdates(kOp, shape, reshape(indices, {count, depth}), broadcastTo(values, {count}));
  return {reshape(withRowsReplaced(fallback, matrix[0], rows, updates), shape)};
}

Tensors segmentSumGradient(const GradientCall& call) {
  const Tensor& ids = call.inputs[1];
  const Tensor& dy = call.dys[0];
  if (dy.size() == 0) return Tensors(2);
  const int axis =
      resolveAxis("unsortedSegmentSum", call.attrs.integer("batchDims", 0), ids.rank() + 1);
  const Tensor first = constant(0, DType::int32);
  const Tensor last = constant(static_cast<double>(dy.shape()[axis] - 1), DType::int32);
  const Tensor nearest = minimum(maximum(ids, first), last);
  Shape column = ids.shape();
  while (column.rank() < call.inputs[0].rank()) column.append(1);
  return {where(reshape(ids == nearest, column), gather(dy, nearest, axis, axis), 0), Tensor()};
}

Tensors replaceRowsGradient(const GradientCall& call) {
  const Tensor& rows = call.inputs[1];
  const Tensor& dy = call.dys[0];
  const int64_t length = dy.shape()[0];
  Tensors gradients(3);
  if (dy.size() == 0) return gradients;
  if (call.needed[0]) gradients[0] = withRowsReplaced(dy, length, rows, zerosLike(call.inputs[2]));
  if (call.needed[2]) {
    // An update that a later one replaced has no part in the result.
    const Tensor turns = expandDims(indicesBelow(rows.size()), 1);
    const Tensor winners = withRowsReplaced(constant(0, DType::int32), length, rows, turns);
    gradients[2] = where(gather(winners, rows) == turns, gather(dy, rows), 0);
  }
  return gradients;
}

}  // namespace

Tensor scatterND(const IndexTensor& indices, const Tensor& updates, const Shape& shape) {
  return runKernel1("ScatterNd", {indices, updates}, {{"shape", shape}});
}

Tensor tensorScatterUpdate(const Tensor& tensor, const IndexTensor& indices,
                           const Tensor& updates) {
  return runKernel1("TensorScatterUpdate", {tensor, indices, updates});
}

Tensor sparseToDense(const IndexTensor& sparseIndices, const Tensor& sparseValues,
                     const Shape& outputShape, const Tensor& defaultValue) {
  const Tensor fallback = defaultValue.defined() ? ops::inDTypeOf(sparseValues, defaultValue)
                                                 : zeros({}, sparseValues.dtype());
  return runKernel1("SparseToDense", {sparseIndices, sparseValues, fallback},
                    {{"outputShape", outputShape}});
}

Tensor unsortedSegmentSum(const Tensor& x, const IndexTensor& segmentIds, int64_t numSegments) {
  return runKernel1("UnsortedSegmentSum", {x, segmentIds}, {{"numSegments", numSegments}});
}

void registerScatterOps() {
  addComposedKernel("ScatterNd", scatterNdKernel);
  addComposedKernel("TensorScatterUpdate", tensorScatterUpdateKernel);
  addComposedKernel("SparseToDense", sparseToDenseKernel);
  addGradient("UnsortedSegmentSum", segmentSumGradient);
  addGradient("ReplaceRows", replaceRowsGradient);
}

}  // namespace weft

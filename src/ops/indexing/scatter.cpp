#include "ir/indexing/scatter.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include "base/shape.h"
#include "eager/apply.h"
#include "ir/arguments.h"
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
  const ir::Coordinates at(op, table, typeOf(indices));
  expectShape(op, "updates", updates.shape(), at.slices);
  return {{at.rows, at.inner},
          apply(ir::FlattenIndices{std::string(op), table}, {indices}),
          reshape(updates, {at.count, at.inner})};
}

Tensor composeScatterNd(const ir::ScatterNd& op, TensorSpan inputs) {
  const DType dtype = inputs[1].dtype();
  expectNumeric("scatterND", "updates", dtype);
  const auto [matrix, rows, updates] = asRowUpdates("scatterND", op.shape, inputs[0], inputs[1]);
  const Tensor sums = apply(ir::BinSum{{matrix[0]}, "scatterND"}, {updates, rows});
  return reshape(cast(sums, dtype), op.shape);
}

Tensor composeTensorScatterUpdate(const ir::TensorScatterUpdate& /*op*/, TensorSpan inputs) {
  constexpr std::string_view kOp = "tensorScatterUpdate";
  const Tensor& table = inputs[0];
  expectDType(kOp, "updates", inputs[2].dtype(), table.dtype());
  const auto [matrix, rows, updates] = asRowUpdates(kOp, table.shape(), inputs[1], inputs[2]);
  const Tensor updated = apply(ir::ReplaceRows{matrix[0]}, {reshape(table, matrix), rows, updates});
  return reshape(updated, table.shape());
}

Tensor composeSparseToDense(const ir::SparseToDense& op, TensorSpan inputs) {
  constexpr std::string_view kOp = "sparseToDense";
  const Tensor& indices = inputs[0];
  const Tensor& values = inputs[1];
  const Tensor& fallback = inputs[2];
  const Shape& shape = op.outputShape;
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
  return reshape(apply(ir::ReplaceRows{matrix[0]}, {fallback, rows, updates}), shape);
}

Tensors segmentSumGradient(const ir::UnsortedSegmentSum& op, const Backward& call) {
  const Tensor& ids = call.inputs[1];
  const Tensor& dy = call.dys[0];
  if (dy.size() == 0) return Tensors(2);
  const int axis = resolveAxis("unsortedSegmentSum", op.batchDims, ids.rank() + 1);
  const Tensor first = constant(0, DType::int32);
  const Tensor last = constant(dy.shape()[axis] - 1, ids.dtype());
  const Tensor nearest = minimum(maximum(ids, first), last);
  Shape column = ids.shape();
  while (column.rank() < call.inputs[0].rank()) column.append(1);
  return {where(reshape(ids == nearest, column), gather(dy, nearest, axis, axis), 0), Tensor()};
}

Tensors replaceRowsGradient(const ir::ReplaceRows& op, const Backward& call) {
  const Tensor& rows = call.inputs[1];
  const Tensor& dy = call.dys[0];
  Tensors gradients(3);
  if (dy.size() == 0) return gradients;
  if (call.needed[0]) gradients[0] = apply(op, {dy, rows, zerosLike(call.inputs[2])});
  if (call.needed[2]) {
    // An update that a later one replaced has no part in the result.
    const Tensor turns = expandDims(indicesBelow(rows.size()), 1);
    const Tensor winners = apply(op, {constant(0, DType::int32), rows, turns});
    gradients[2] = where(gather(winners, rows) == turns, gather(dy, rows), 0);
  }
  return gradients;
}

}  // namespace

Tensor scatterND(const IndexTensor& indices, const Tensor& updates, const Shape& shape) {
  return apply(ir::ScatterNd{shape}, {indices, updates});
}

Tensor tensorScatterUpdate(const Tensor& tensor, const IndexTensor& indices,
                           const Tensor& updates) {
  return apply(ir::TensorScatterUpdate{}, {tensor, indices, updates});
}

Tensor sparseToDense(const IndexTensor& sparseIndices, const Tensor& sparseValues,
                     const Shape& outputShape, const Tensor& defaultValue) {
  const Tensor fallback = defaultValue.defined() ? ops::inDType(sparseValues.dtype(), defaultValue)
                                                 : zeros({}, sparseValues.dtype());
  return apply(ir::SparseToDense{outputShape}, {sparseIndices, sparseValues, fallback});
}

Tensor unsortedSegmentSum(const Tensor& x, const IndexTensor& segmentIds, int64_t numSegments) {
  return apply(ir::UnsortedSegmentSum{numSegments}, {x, segmentIds});
}

void registerScatterOps() {
  addComposed<ir::ScatterNd>(composeScatterNd);
  addComposed<ir::TensorScatterUpdate>(composeTensorScatterUpdate);
  addComposed<ir::SparseToDense>(composeSparseToDense);
  addGradient<ir::UnsortedSegmentSum>(segmentSumGradient);
  addGradient<ir::BinSum>(segmentSumGradient);
  addGradient<ir::ReplaceRows>(replaceRowsGradient);
}

}  // namespace weft

#include "ir/sparse/sparse.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Unplanned<SparseFillEmptyRows> SparseFillEmptyRows::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  expectIndexList(kOp, "indices", inputs[0], 2);
  const int64_t count = inputs[0].shape[0];
  const int64_t rank = inputs[0].shape[1];
  if (rank == 0) fail(kOp, "indices of shape {} have no column of rows", inputs[0].shape);
  expectShape(kOp, "values", inputs[1].shape, {count});
  expectShape(kOp, "denseShape", inputs[2].shape, {rank});
  expectRank(kOp, "defaultValue", inputs[3].shape, 0);
  expectDType(kOp, "defaultValue", inputs[3].dtype, inputs[1].dtype);
  expectIndexList(kOp, "denseShape", inputs[2], 1);
  return {{{DType::int32, {kUnknownLength, rank}},
           {inputs[1].dtype, {kUnknownLength}},
           {DType::boolean, {kUnknownLength}},
           {DType::int32, {count}}},
          *this};
}

Unplanned<SparseReshape> SparseReshape::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  expectIndexList(kOp, "inputIndices", inputs[0], 2);
  expectIndexList(kOp, "inputShape", inputs[1], 1);
  expectIndexList(kOp, "newShape", inputs[2], 1);
  const Shape shape{inputs[0].shape[0], inputs[2].shape[0]};
  expectShape(kOp, "inputIndices", inputs[0].shape, {shape[0], inputs[1].shape[0]});
  checkedSize(kOp, shape);
  return {{{DType::int32, shape}, {DType::int32, inputs[2].shape}}, *this};
}

TensorType sparseSegmentsType(std::string_view op, Types inputs) {
  TensorType data = inputs[0];
  if (!isFloating(data.dtype) && !isInteger(data.dtype)) {
    fail(op, "argument 'data' must be floats or integers, but is {}", data.dtype);
  }
  if (data.shape.empty()) fail(op, "argument 'data' must have rows, but is a scalar");
  expectIndexList(op, "indices", inputs[1], 1);
  expectIndexList(op, "segmentIds", inputs[2], 1);
  expectShape(op, "segmentIds", inputs[2].shape, inputs[1].shape);
  data.shape[0] = kUnknownLength;
  return data;
}

}  // namespace weft::ir

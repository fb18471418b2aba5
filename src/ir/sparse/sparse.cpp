#include "ir/sparse/sparse.h"

#include <algorithm>

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

Shape sparseShapeIn(std::string_view argument, const Array& input) {
  const Int32Span lengths = expectInt32s(SparseReshape::kOp, argument, input, 1);
  return std::vector<int64_t>(lengths.begin(), lengths.end());
}

int64_t denseSizeOf(const Shape& shape) {
  constexpr std::string_view kOp = SparseReshape::kOp;
  int64_t size = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) fail(kOp, "size {} must be non-negative, not {}", axis, shape[axis]);
    if (__builtin_mul_overflow(size, shape[axis], &size)) {
      fail(kOp, "shape {} is past the limit of 2^63 - 1 elements", shape);
    }
  }
  return size;
}

}  // namespace

SparseFillEmptyRows::SparseFillEmptyRows(const Arrays& inputs, const Attrs& /*attrs*/)
    : indices(expectInt32s(kOp, "indices", expectInputs(kOp, inputs, 4)[0], 2)),
      count(inputs[0].shape[0]),
      rank(inputs[0].shape[1]) {
  if (rank == 0) fail(kOp, "indices of shape {} have no column of rows", inputs[0].shape);
  expectShape(kOp, "values", inputs[1].shape, {count});
  expectShape(kOp, "denseShape", inputs[2].shape, {rank});
  expectRank(kOp, "defaultValue", inputs[3].shape, 0);
  expectDType(kOp, "defaultValue", inputs[3].dtype(), inputs[1].dtype());
  rows = expectInt32s(kOp, "denseShape", inputs[2], 1)[0];
  if (rows < 0 || (rows == 0 && count > 0)) {
    fail(kOp, "denseShape[0] = {} can't be the number of rows when indices.shape[0] = {}", rows,
         count);
  }
  for (int64_t i = 0; i < count; ++i) {
    const int32_t row = indices[i * rank];
    if (row < 0) fail(kOp, "indices({}, 0) is invalid: {} < 0", i, row);
    if (row >= rows) fail(kOp, "indices({}, 0) is invalid: {} >= {}", i, row, rows);
  }
}

SparseReshape::SparseReshape(const Arrays& inputs, const Attrs& /*attrs*/)
    : indices(expectInt32s(kOp, "inputIndices", expectInputs(kOp, inputs, 3)[0], 2)),
      count(inputs[0].shape[0]),
      from(sparseShapeIn("inputShape", inputs[1])),
      to(sparseShapeIn("newShape", inputs[2])) {
  expectShape(kOp, "inputIndices", inputs[0].shape, {count, from.rank()});
  const int64_t size = denseSizeOf(from);
  const Shape asked = to;
  const auto free = static_cast<int>(std::ranges::find(asked, -1) - asked.begin());
  if (free < asked.rank()) {
    if (std::ranges::count(asked, -1) > 1) {
      fail(kOp, "only one output dimension may be -1, but the new shape is {}", asked);
    }
    to[free] = 1;
    const int64_t rest = denseSizeOf(to);
    if (rest == 0) {
      fail(kOp, "the -1 in {} could be any length unless all specified input sizes are non-zero",
           asked);
    }
    if (size % rest != 0) {
      fail(kOp, "shape {} has {} elements, but {} needs a multiple of {}", from, size, asked, rest);
    }
    to[free] = size / rest;
    if (to[free] > kMaxInt32) {
      fail(kOp, "the -1 in {} stands for {}, which doesn't fit int32", asked, to[free]);
    }
  }
  if (denseSizeOf(to) != size) {
    fail(kOp, "Input to reshape is a tensor with {} dense values: shape {} doesn't fit {}", size,
         from, asked);
  }
  for (int64_t i = 0; i < std::ssize(indices); i += from.rank()) {
    for (int axis = 0; axis < from.rank(); ++axis) {
      const int32_t index = indices[i + axis];
      if (index >= 0 && index < from[axis]) continue;
      fail(kOp, "index {} is out of range for axis {} of shape {}", index, axis, from);
    }
  }
}

SparseSegments::SparseSegments(const Arrays& inputs, bool mean) : isMean(mean) {
  const std::string_view op = isMean ? "sparseSegmentMean" : "sparseSegmentSum";
  const Array& data = expectInputs(op, inputs, 3)[0];
  if (data.dtype() != DType::float32 && data.dtype() != DType::int32) {
    fail(op, "argument 'data' must be float32 or int32, but is {}", data.dtype());
  }
  if (data.shape.empty()) fail(op, "argument 'data' must have rows, but is a scalar");
  indices = expectInt32s(op, "indices", inputs[1], 1);
  segmentIds = expectInt32s(op, "segmentIds", inputs[2], 1);
  expectShape(op, "segmentIds", inputs[2].shape, inputs[1].shape);
  if (!segmentIds.empty() && segmentIds.back() < 0) fail(op, "segment ids must be >= 0");

  shape = data.shape;
  shape[0] = segmentIds.empty() ? 0 : int64_t{segmentIds.back()} + 1;
  checkedSize(op, shape);
  for (size_t i = 0; i < indices.size(); ++i) {
    const int32_t id = segmentIds[i];
    if (id < 0 || id >= shape[0]) {
      fail(op,
           "Segment id {} out of range [0, {}), possibly because segmentIds input is not sorted.",
           id, shape[0]);
    }
    if (i > 0 && id < segmentIds[i - 1]) fail(op, "segment ids are not increasing");
    if (indices[i] < 0 || indices[i] >= data.shape[0]) {
      fail(op, "indices[{}] == {} out of range [0, {})", i, indices[i], data.shape[0]);
    }
  }
}

}  // namespace weft::ir

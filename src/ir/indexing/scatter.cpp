#include "ir/indexing/scatter.h"

#include <algorithm>

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

SegmentSum::SegmentSum(const Arrays& inputs, const Attrs& attrs) {
  constexpr std::string_view kOp = "unsortedSegmentSum";
  const Shape& x = expectInputs(kOp, inputs, 2)[0].shape;
  const Shape& ids = inputs[1].shape;
  expectNumeric(kOp, "x", inputs[0].dtype());
  expectDType(kOp, "segmentIds", inputs[1].dtype(), DType::int32);
  if (ids.rank() > x.rank() || !std::equal(ids.begin(), ids.end(), x.begin())) {
    fail(kOp, "the shape {} of 'segmentIds' must be the start of x's shape {}", ids, x);
  }
  length = attrs.integer("numSegments");
  if (length < 0) fail(kOp, "numSegments {} is negative", length);
  const int batchDims = resolveAxis(kOp, attrs.integer("batchDims", 0), ids.rank() + 1);

  shape = std::span(x.begin(), batchDims);
  shape.append(length);
  for (int axis = ids.rank(); axis < x.rank(); ++axis) shape.append(x[axis]);
  checkedSize(kOp, shape);
  batches = x.elements(0, batchDims);
  count = x.elements(batchDims, ids.rank());
  inner = x.elements(ids.rank(), x.rank());
}

ReplaceRows::ReplaceRows(const Arrays& inputs, const Attrs& attrs) {
  const Array& matrix = expectInputs(kName, inputs, 3)[0];
  const Array& updates = inputs[2];
  expectRank(kName, "updates", updates.shape, 2);
  expectDType(kName, "updates", updates.dtype(), matrix.dtype());
  length = attrs.integer("length");
  count = updates.shape[0];
  inner = updates.shape[1];
  shape = {length, inner};
  checkedSize(kName, shape);
  if (!matrix.shape.empty()) expectShape(kName, "matrix", matrix.shape, shape);
  expectShape(kName, "rows", inputs[1].shape, {count});
  expectDType(kName, "rows", inputs[1].dtype(), DType::int32);
}

std::span<const int32_t> ReplaceRows::checkedRows(const HostBuffer& rows) const {
  const std::span values(rows.data<int32_t>(), count);
  for (const int32_t row : values) {
    if (row < 0 || row >= length) fail(kName, "row {} is out of range for shape {}", row, shape);
  }
  return values;
}

}  // namespace weft::ir

#include "ir/indexing/scatter.h"

#include <algorithm>

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

IndexedSlices UnsortedSegmentSum::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  const Shape& x = inputs[0].shape;
  const Shape& ids = inputs[1].shape;
  expectNumeric(kOp, "x", inputs[0].dtype);
  expectIndices(kOp, "segmentIds", inputs[1].dtype);
  if (ids.rank() > x.rank() || !std::equal(ids.begin(), ids.end(), x.begin())) {
    fail(kOp, "the shape {} of 'segmentIds' must be the start of x's shape {}", ids, x);
  }
  if (numSegments < 0) fail(kOp, "numSegments {} is negative", numSegments);
  const int paired = resolveAxis(kOp, batchDims, ids.rank() + 1);

  Shape shape = std::span(x.begin(), paired);
  shape.append(numSegments);
  for (int axis = ids.rank(); axis < x.rank(); ++axis) shape.append(x[axis]);
  checkedSize(kOp, shape);
  return {.result = {promote(inputs[0].dtype, DType::int32), shape},
          .op = kOp,
          .refuses = IndexedSlices::Refuses::none,
          .batches = x.elements(0, paired),
          .length = numSegments,
          .count = x.elements(paired, ids.rank()),
          .inner = x.elements(ids.rank(), x.rank())};
}

IndexedSlices BinSum::infer(Types inputs) const {
  IndexedSlices plan = UnsortedSegmentSum::infer(inputs);
  plan.op = op;
  plan.refuses = IndexedSlices::Refuses::negative;
  return plan;
}

IndexedSlices ReplaceRows::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  const auto& [dtype, updates] = inputs[2];
  expectRank(kOp, "updates", updates, 2);
  expectDType(kOp, "updates", dtype, inputs[0].dtype);
  const Shape shape{length, updates[1]};
  checkedSize(kOp, shape);
  if (!inputs[0].shape.empty()) expectShape(kOp, "matrix", inputs[0].shape, shape);
  expectShape(kOp, "rows", inputs[1].shape, {updates[0]});
  expectDType(kOp, "rows", inputs[1].dtype, DType::int32);
  return {.result = {dtype, shape},
          .op = kOp,
          .length = length,
          .count = updates[0],
          .inner = updates[1]};
}

}  // namespace weft::ir

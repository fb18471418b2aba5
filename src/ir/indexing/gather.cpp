#include "ir/indexing/gather.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

void expectIndexable(std::string_view op, const Shape& shape, int axis) {
  if (shape[axis] <= kMaxInt32) return;
  fail(op, "axis {} of shape {} is too long for int32 indices", axis, shape);
}

// tfjs's tests pin the wording of the errors about batchDims and about an index out of range.
Lookup::Lookup(const Shape& table, const Array& indices, const Attrs& attrs) {
  checkedSize("gather", table);
  expectDType("gather", "indices", indices.dtype(), DType::int32);
  const int axis = resolveAxis("gather", attrs.integer("axis", 0), table.rank());
  const int rank = indices.shape.rank();
  const int64_t given = attrs.integer("batchDims", 0);
  if (given < -rank || given > rank) {
    fail("gather", "Expect batchDims in the range of [{}, {}], but it is {}", -rank, rank, given);
  }
  const auto batchDims = static_cast<int>(given < 0 ? given + rank : given);
  if (batchDims > axis) {
    fail("gather", "batchDims {} must be less than or equal to axis {}", batchDims, axis);
  }
  if (!std::equal(table.begin(), table.begin() + batchDims, indices.shape.begin())) {
    fail("gather", "x.shape {} should be equal to indices.shape {} on their first {} axes", table,
         indices.shape, batchDims);
  }

  for (int i = 0; i < axis; ++i) slices.append(table[i]);
  for (int i = batchDims; i < rank; ++i) slices.append(indices.shape[i]);
  for (int i = axis + 1; i < table.rank(); ++i) slices.append(table[i]);
  checkedSize("gather", slices);
  batches = table.elements(0, batchDims);
  outer = table.elements(batchDims, axis);
  length = table[axis];
  count = indices.shape.elements(batchDims, rank);
  inner = table.elements(axis + 1, table.rank());
}

void Lookup::checkIndices(const HostBuffer& indices) const {
  for (const int32_t index : std::span(indices.data<int32_t>(), indices.size())) {
    if (index < 0 || index >= length) {
      fail(Gather::kName, "the index value {} is not in [0, {}]", index, length - 1);
    }
  }
}

Gather::Gather(const Arrays& inputs, const Attrs& attrs)
    : Lookup(expectInputs("gather", inputs, 2)[0].shape, expectInputs("gather", inputs, 2)[1],
             attrs),
      shape(slices) {}

GatherGrad::GatherGrad(const Arrays& inputs, const Attrs& attrs)
    : Lookup(attrs.integers("shape"), expectInputs("gather", inputs, 2)[1], attrs),
      shape(attrs.integers("shape")) {
  expectDType("gather", "dy", inputs[0].dtype(), DType::float32);
  if (inputs[0].shape != slices) {
    fail("gather", "the gradient has shape {}, but the result {}", inputs[0].shape, slices);
  }
}

Coordinates::Coordinates(std::string_view op, const Shape& table, const Shape& indices,
                         DType dtype) {
  checkedSize(op, table);
  expectDType(op, "indices", dtype, DType::int32);
  const int last = indices.rank() - 1;
  if (table.empty() || indices.empty() || indices[last] > table.rank()) {
    fail(op,
         "indices of shape {} don't name slices of shape {}: both need an axis, and the "
         "indices' last may be no longer than the other's rank",
         indices, table);
  }
  depth = static_cast<int>(indices[last]);
  count = indices.elements(0, last);
  rows = table.elements(0, depth);
  inner = table.elements(depth, table.rank());
  if (rows > kMaxInt32) {
    fail(op, "the first {} axes of shape {} hold more than 2^31 - 1 slices", depth, table);
  }
  for (int i = 0; i < last; ++i) slices.append(indices[i]);
  for (int i = depth; i < table.rank(); ++i) slices.append(table[i]);
  checkedSize(op, slices);
}

FlattenIndices::FlattenIndices(const Arrays& inputs, const Attrs& attrs)
    : op(attrs.text("op")),
      table(attrs.integers("shape")),
      coordinates(op, table, expectInputs(op, inputs, 1)[0].shape,
                  expectInputs(op, inputs, 1)[0].dtype()),
      shape{coordinates.count} {}

TrueIndices::TrueIndices(const Arrays& inputs, const Attrs& /*attrs*/)
    : condition(expectInputs("where", inputs, 1)[0].shape) {
  expectDType("where", "condition", inputs[0].dtype(), DType::boolean);
  for (int axis = 0; axis < condition.rank(); ++axis) expectIndexable("where", condition, axis);
}

}  // namespace weft::ir

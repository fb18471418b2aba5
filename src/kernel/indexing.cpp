#include "kernel/indexing.h"

#include "base/shape.h"
#include "kernel/arguments.h"

namespace weft::kernel {

Lookup::Lookup(const Shape& table, const Array& indices, const Attrs& attrs) {
  checkedSize("gather", table);
  expectDType("gather", "indices", indices.dtype(), DType::int32);
  const int axis = resolveAxis("gather", attrs.integer("axis"), table.rank());
  const int rank = indices.shape.rank();
  const int64_t given = attrs.integer("batchDims", 0);
  if (given < -rank || given > rank || (given < 0 ? given + rank : given) > axis) {
    fail("gather", "batchDims {} must be within the indices' rank {}, and not past axis {}", given,
         rank, axis);
  }
  const auto batchDims = static_cast<int>(given < 0 ? given + rank : given);
  if (!std::equal(table.begin(), table.begin() + batchDims, indices.shape.begin())) {
    fail("gather", "shapes {} and {} must agree on their first {} axes", table, indices.shape,
         batchDims);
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
      fail("gather", "index {} is out of range for an axis of length {}", index, length);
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

}  // namespace weft::kernel

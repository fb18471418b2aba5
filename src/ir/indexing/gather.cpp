#include "ir/indexing/gather.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

void expectIndexable(std::string_view op, const Shape& shape, int axis) {
  if (shape[axis] <= kMaxInt32) return;
  fail(op, "axis {} of shape {} is too long for int32 indices", axis, shape);
}

// tfjs's tests pin the wording of the errors about an index out of range and about batchDims.
void IndexedSlices::checkIndices(const HostBuffer& indices) const {
  if (refuses == Refuses::none) return;
  withIndices(indices, [&]<class Index>(const Index* first) {
    const std::span values(first, indices.size());
    Index lowest = 0;
    Index highest = -1;
    for (const Index index : values) {
      lowest = std::min(lowest, index);
      highest = std::max(highest, index);
    }
    if (refuses == Refuses::negative) {
      if (lowest < 0) fail(op, "argument 'x' must not be negative, but holds {}", lowest);
    } else if (lowest < 0 || highest >= length) {
      const auto isOutside = [&](int64_t index) { return index < 0 || index >= length; };
      fail(op, "the index value {} is not in [0, {}]", *std::ranges::find_if(values, isOutside),
           length - 1);
    }
  });
}

IndexedSlices GatherV2::infer(Types inputs) const {
  const Shape& table = inputs[0].shape;
  const Shape& indices = inputs[1].shape;
  checkedSize("gather", table);
  expectIndices("gather", "indices", inputs[1].dtype);
  const int along = resolveAxis("gather", axis, table.rank());
  const int rank = indices.rank();
  if (batchDims < -rank || batchDims > rank) {
    fail("gather", "Expect batchDims in the range of [{}, {}], but it is {}", -rank, rank,
         batchDims);
  }
  const auto paired = static_cast<int>(batchDims < 0 ? batchDims + rank : batchDims);
  if (paired > along) {
    fail("gather", "batchDims {} must be less than or equal to axis {}", paired, along);
  }
  if (!std::equal(table.begin(), table.begin() + paired, indices.begin())) {
    fail("gather", "x.shape {} should be equal to indices.shape {} on their first {} axes", table,
         indices, paired);
  }

  Shape slices = std::span(table.begin(), along);
  for (int i = paired; i < rank; ++i) slices.append(indices[i]);
  for (int i = along + 1; i < table.rank(); ++i) slices.append(table[i]);
  checkedSize("gather", slices);
  return {.result = {inputs[0].dtype, slices},
          .op = kSchema.name,
          .batches = table.elements(0, paired),
          .outer = table.elements(paired, along),
          .length = table[along],
          .count = indices.elements(paired, rank),
          .inner = table.elements(along + 1, table.rank())};
}

IndexedSlices GatherV2Grad::infer(Types inputs) const {
  const TensorType& dy = inputs[0];
  IndexedSlices plan = gather.infer(std::array<TensorType, 2>{{{dy.dtype, shape}, inputs[1]}});
  if (dy.dtype != DType::complex64) expectFloating("gather", "dy", dy.dtype);
  if (dy != plan.result) {
    fail("gather", "the gradient has shape {}, but the result {}", dy.shape, plan.result.shape);
  }
  plan.result.shape = shape;
  return plan;
}

Coordinates::Coordinates(std::string_view function, const Shape& shape, const TensorType& given)
    : op(function), table(shape) {
  const Shape& indices = given.shape;
  checkedSize(op, table);
  expectIndices(op, "indices", given.dtype);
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
  result = {DType::int32, {count}};
}

void Coordinates::flatten(const HostBuffer& indices, int64_t begin, int64_t end,
                          int32_t* out) const {
  withIndices(indices, [&, lengths = table, axes = depth](const auto* first) {
    const auto* index = first + begin * axes;
    for (int64_t i = begin; i < end; ++i, index += axes) {
      int64_t row = 0;
      for (int axis = 0; axis < axes; ++axis) {
        if (index[axis] < 0 || index[axis] >= lengths[axis]) {
          fail(op, "index {} is out of range for shape {}",
               Shape(std::vector<int64_t>(index, index + axes)), table);
        }
        row = row * lengths[axis] + index[axis];
      }
      out[i] = static_cast<int32_t>(row);
    }
  });
}

TensorType TrueIndices::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  expectDType("where", "condition", dtype, DType::boolean);
  for (int axis = 0; axis < shape.rank(); ++axis) expectIndexable("where", shape, axis);
  return {DType::int32, {kUnknownLength, shape.rank()}};
}

}  // namespace weft::ir

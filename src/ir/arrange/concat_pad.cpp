#include "ir/arrange/concat_pad.h"

#include <cmath>

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Ints flatMargins(std::span<const std::array<int64_t, 2>> margins) {
  Ints flat;
  for (const auto& pair : margins) std::ranges::copy(pair, std::back_inserter(flat));
  return flat;
}

void checkMargins(std::string_view op, std::string_view name, const Ints& margins, size_t count,
                  size_t firstAxis) {
  if (margins.size() != 2 * count) {
    fail(op, "it needs {} pairs of {}, but has {} numbers", count, name, margins.size());
  }
  for (size_t i = 0; i < margins.size(); ++i) {
    if (margins[i] >= 0 && margins[i] <= kMaxElements) continue;
    fail(op, "{} {} on axis {} is {}", name.substr(0, name.size() - 1), margins[i],
         firstAxis + i / 2, margins[i] < 0 ? "negative" : "past the limit of 2^48 elements");
  }
}

ConcatPlan ConcatV2::infer(Types inputs) const {
  if (inputs.empty()) fail("concat", "takes at least one tensor");
  const TensorType& first = inputs[0];
  const int along = resolveAxis("concat", axis, first.shape.rank());
  ConcatPlan plan{first, first.shape.elements(0, along)};
  Shape& shape = plan.result.shape;
  shape[along] = 0;
  for (const TensorType& input : inputs) {
    Shape expected = first.shape;
    if (input.shape.rank() == expected.rank()) expected[along] = input.shape[along];
    if (input.shape != expected) {
      fail("concat", "shapes {} and {} must be equal except on axis {}", first.shape, input.shape,
           along);
    }
    if (input.dtype != first.dtype) {
      fail("concat", "{} can't be joined to {}", input.dtype, first.dtype);
    }
    shape[along] += input.shape[along];
    checkedSize("concat", shape);
    plan.edges.push_back(shape.elements(along, shape.rank()));
  }
  return plan;
}

PadPlan Pad::infer(Types inputs) const {
  const Shape& input = inputs[0].shape;
  expectNumeric("pad", "x", inputs[0].dtype);
  checkMargins("pad", "paddings", paddings, input.size());
  // Beyond int64's range it saturates, which is what a rounded INT64_MAX needs.
  const double magnitude = std::abs(constantValue);
  if (inputs[0].dtype == DType::int64 && magnitude >= 0x1p53 && magnitude < 0x1p63) {
    fail("pad", "the value {} may have been rounded on its way as a double; use concat",
         constantValue);
  }
  PadPlan plan{inputs[0], constantValue};
  Shape& shape = plan.result.shape;
  for (size_t i = 0; i < paddings.size(); ++i) shape[static_cast<int>(i / 2)] += paddings[i];
  checkedSize("pad", shape);

  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = input[axis];
    if (shape[axis] == length && !plan.axes.empty()) {
      PadPlan::Axis& last = plan.axes.back();
      last = {last.before * length, last.length * length, last.padded * length};
    } else {
      plan.axes.push_back({paddings[size_t{2} * axis], length, shape[axis]});
    }
  }
  if (plan.axes.empty()) plan.axes.push_back({0, 1, 1});
  return plan;
}

SliceUpdatePlan SliceUpdate::infer(Types inputs) const {
  const Shape& whole = inputs[0].shape;
  const Shape& update = inputs[1].shape;
  if (inputs[1].dtype != inputs[0].dtype) {
    fail("sliceUpdate", "the update is {}, but x is {}; cast one of them", inputs[1].dtype,
         inputs[0].dtype);
  }
  if (std::max(begin.size(), update.size()) > whole.size()) {
    fail("sliceUpdate", "begin has {} axes and the update has {}, but shape {} has only {}",
         begin.size(), update.size(), whole, whole.size());
  }
  Slice box;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int fromEnd = axis - whole.rank();
    const int64_t length = -fromEnd <= update.rank() ? update[fromEnd] : 1;
    const int64_t given = axis < std::ssize(begin) ? begin[axis] : 0;
    const int64_t first = given < 0 ? given + whole[axis] : given;
    if (first < 0 || length > whole[axis] - first) {
      fail("sliceUpdate", "an update of shape {} that begins at {} doesn't fit axis {} of shape {}",
           update, given, axis, whole);
    }
    box.begin.push_back(first);
    box.size.push_back(length);
  }
  return {inputs[0], box, box.infer(inputs)};
}

}  // namespace weft::ir

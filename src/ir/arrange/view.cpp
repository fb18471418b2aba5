#include "ir/arrange/view.h"

#include <algorithm>

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/arrange/reshape.h"

namespace weft::ir {
namespace {

/// What `begin:end:step` takes from an axis. A missing bound is as far as the axis goes.
StridedSlice::Run runOf(int64_t length, std::optional<int64_t> begin, std::optional<int64_t> end,
                        int64_t step) {
  const bool forwards = step > 0;
  const int64_t lowest = forwards ? 0 : -1;
  const int64_t highest = lowest + length;
  const auto place = [&](int64_t at) {
    return std::clamp(at < 0 ? at + length : at, lowest, highest);
  };
  const int64_t from = begin ? place(*begin) : forwards ? lowest : highest;
  const int64_t to = end ? place(*end) : forwards ? highest : lowest;
  const int64_t distance = forwards ? to - from : from - to;
  if (distance <= 0) return {0, 0, 1};
  const int64_t count = ceilDiv(distance, std::abs(step));
  return {from, count, count == 1 ? 1 : step};
}

bool hasEntry(int64_t mask, size_t entry) { return entry < 64 && ((mask >> entry) & 1) != 0; }

}  // namespace

void readAttr(const Attrs& attrs, std::string_view name, Positions& value) {
  std::vector<double> positions = attrs.numbers(name);
  for (double& position : positions) position = std::clamp(position, -0x1p53, 0x1p53);
  value = {Attrs{{std::string(name), positions}}.integers(name)};
}

void View::addAxis(int64_t length, int64_t stride) {
  if (length == 1) return;
  Axis& last = axes.back();
  if (last.length == 1 || last.stride == length * stride) {
    last = {last.length * length, stride};
  } else {
    axes.push_back({length, stride});
  }
}

View viewOf(const TensorType& result, const Shape& strides, int64_t offset) {
  View view{result, offset};
  for (int axis = 0; axis < strides.rank(); ++axis) view.addAxis(result.shape[axis], strides[axis]);
  return view;
}

View Transpose::infer(Types inputs) const {
  const auto& [dtype, input] = inputs[0];
  if (perm.size() != input.size()) {
    fail("transpose", "the order has {} axes, but shape {} has {}", perm.size(), input,
         input.size());
  }
  resolveAxes("transpose", perm, input.rank());
  const Shape strides = stridesOf(input);
  View view{{dtype, {}}};
  for (const int64_t axis : perm) {
    view.result.shape.append(input[static_cast<int>(axis)]);
    view.addAxis(view.result.shape[-1], strides[static_cast<int>(axis)]);
  }
  return view;
}

View Slice::infer(Types inputs) const {
  const auto& [dtype, input] = inputs[0];
  if (std::max(begin.size(), size.size()) > input.size()) {
    fail("slice", "begin has {} axes and size has {}, but shape {} has only {}", begin.size(),
         size.size(), input, input.size());
  }
  const Shape strides = stridesOf(input);
  View view{{dtype, {}}};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t first = axis < std::ssize(begin) ? begin[axis] : 0;
    const int64_t asked = axis < std::ssize(size) ? size[axis] : -1;
    if (first < 0) {
      fail("slice", "begin {} on axis {}: slice() does not support negative begin indexing.", first,
           axis);
    }
    const int64_t length = asked == -1 ? input[axis] - first : asked;
    if (length < 0 || length > input[axis] - first) {
      fail("slice", "begin {} and size {} don't fit axis {} of shape {}", first, asked, axis,
           input);
    }
    view.result.shape.append(length);
    view.offset += first * strides[axis];
    view.addAxis(length, strides[axis]);
  }
  return view;
}

StridedSlice::Plan StridedSlice::infer(Types inputs) const {
  const Shape& input = inputs[0].shape;
  const Ints steps = strides.value_or(Ints(begin.size(), 1));
  if (end.size() != begin.size() || steps.size() != begin.size()) {
    fail("stridedSlice",
         "begin, end and strides must be equally long, but have {}, {} and {} entries",
         begin.size(), end.size(), steps.size());
  }
  if ((ellipsisMask & (ellipsisMask - 1)) != 0) {
    fail("stridedSlice", "ellipsisMask {} has more than one bit", ellipsisMask);
  }
  int64_t named = 0;
  for (size_t i = 0; i < begin.size(); ++i)
    named += hasEntry(ellipsisMask | newAxisMask, i) ? 0 : 1;
  if (named > input.rank()) {
    fail("stridedSlice", "{} axes are sliced, but shape {} has {}", named, input, input.rank());
  }

  Plan plan;
  plan.result.dtype = inputs[0].dtype;
  const Shape inputStrides = stridesOf(input);
  int axis = 0;
  const auto take = [&](const Run& run, bool keepsAxis = true) {
    plan.runs.push_back(run);
    if (keepsAxis) plan.result.shape.append(run.count);
    plan.offset += run.first * inputStrides[axis];
    plan.addAxis(run.count, run.step * inputStrides[axis++]);
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    if (hasEntry(ellipsisMask, i)) {
      for (int64_t left = input.rank() - named; left > 0; --left) take({0, input[axis], 1});
    } else if (hasEntry(newAxisMask, i)) {
      plan.result.shape.append(1);
    } else if (steps[i] == 0) {
      fail("stridedSlice", "the stride on axis {} is 0", axis);
    } else if (hasEntry(shrinkAxisMask, i)) {
      if (begin[i] < -input[axis] || begin[i] >= input[axis]) {
        fail("stridedSlice", "index {} is out of range for axis {} of shape {}", begin[i], axis,
             input);
      }
      take({begin[i] < 0 ? begin[i] + input[axis] : begin[i], 1, 1}, false);
    } else {
      take(runOf(input[axis], hasEntry(beginMask, i) ? std::nullopt : std::optional(begin[i]),
                 hasEntry(endMask, i) ? std::nullopt : std::optional(end[i]), steps[i]));
    }
  }
  while (axis < input.rank()) take({0, input[axis], 1});
  return plan;
}

View Reverse::infer(Types inputs) const {
  const Shape& shape = inputs[0].shape;
  const AxisSet reversed = dims ? resolveAxes("reverse", *dims, shape.rank()) : ~AxisSet();
  Shape strides = stridesOf(shape);
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!reversed[axis]) continue;
    offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  return viewOf(inputs[0], strides, offset);
}

View Tile::infer(Types inputs) const {
  const auto& [dtype, input] = inputs[0];
  if (reps.size() != input.size()) {
    fail("tile", "reps has {} axes, but shape {} has {}", reps.size(), input, input.size());
  }
  View view{{dtype, {}}};
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (reps[axis] < 0) fail("tile", "reps {} has a negative count", Shape(reps));
    view.result.shape.append(checkedSize("tile", {reps[axis], input[axis]}));
  }
  if (checkedSize("tile", view.result.shape) == 0) return view;
  const Shape strides = stridesOf(input);
  for (int axis = 0; axis < input.rank(); ++axis) {
    view.addAxis(reps[axis], 0);
    view.addAxis(input[axis], strides[axis]);
  }
  return view;
}

View BroadcastCopy::infer(Types inputs) const {
  BroadcastTo{shape}.check(inputs[0].shape);
  return viewOf({inputs[0].dtype, shape}, stretchedStrides(inputs[0].shape, shape.rank()));
}

}  // namespace weft::ir

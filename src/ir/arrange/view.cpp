#include "ir/arrange/view.h"

#include <algorithm>

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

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

/// One of StridedSlice's masks.
class EntryMask {
 public:
  EntryMask(const Attrs& attrs, std::string_view name) : bits_(attrs.integer(name, 0)) {}
  bool operator[](size_t entry) const { return entry < 64 && ((bits_ >> entry) & 1) != 0; }

 private:
  int64_t bits_;
};

/// Positions out of range are clamped, so an infinity or the largest int64 may stand for an end.
std::vector<int64_t> slicePositions(const Attrs& attrs, const char* name) {
  std::vector<double> positions = attrs.numbers(name);
  for (double& position : positions) position = std::clamp(position, -0x1p53, 0x1p53);
  return Attrs{{name, positions}}.integers(name);
}

}  // namespace

bool View::isAllOf(const Array& input) const {
  return axes.size() == 1 && axes[0].stride == 1 && shape.elements() == input.buffer->size();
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

void View::setStrides(const Shape& strides) {
  for (int axis = 0; axis < shape.rank(); ++axis) addAxis(shape[axis], strides[axis]);
}

Transpose::Transpose(const Arrays& inputs, const Attrs& attrs) {
  const Shape& input = expectInputs("transpose", inputs, 1)[0].shape;
  const auto perm = attrs.integers("perm");
  if (perm.size() != input.size()) {
    fail("transpose", "the order has {} axes, but shape {} has {}", perm.size(), input,
         input.size());
  }
  resolveAxes("transpose", perm, input.rank());
  const Shape inputStrides = stridesOf(input);
  Shape strides;
  for (const int64_t given : perm) {
    const int axis = resolveAxis("transpose", given, input.rank());
    shape.append(input[axis]);
    strides.append(inputStrides[axis]);
  }
  setStrides(strides);
}

Slice::Slice(const Arrays& inputs, const Attrs& attrs) {
  const Shape& input = expectInputs("slice", inputs, 1)[0].shape;
  auto begin = attrs.integers("begin");
  auto size = attrs.has("size") ? attrs.integers("size") : std::vector<int64_t>();
  if (std::max(begin.size(), size.size()) > input.size()) {
    fail("slice", "begin has {} axes and size has {}, but shape {} has only {}", begin.size(),
         size.size(), input, input.size());
  }
  begin.resize(input.size(), 0);
  size.resize(input.size(), -1);
  const Shape strides = stridesOf(input);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = size[axis] == -1 ? input[axis] - begin[axis] : size[axis];
    if (begin[axis] < 0) {
      fail("slice", "begin {} on axis {}: slice() does not support negative begin indexing.",
           begin[axis], axis);
    }
    if (length < 0 || begin[axis] + length > input[axis]) {
      fail("slice", "begin {} and size {} don't fit axis {} of shape {}", begin[axis], size[axis],
           axis, input);
    }
    shape.append(length);
    offset += begin[axis] * strides[axis];
  }
  setStrides(strides);
}

StridedSlice::StridedSlice(const Arrays& inputs, const Attrs& attrs)
    : StridedSlice(expectInputs("stridedSlice", inputs, 1)[0].shape, attrs) {}

StridedSlice::StridedSlice(const Shape& input, const Attrs& attrs) {
  const auto begin = slicePositions(attrs, "begin");
  const auto end = slicePositions(attrs, "end");
  const auto steps =
      attrs.has("strides") ? attrs.integers("strides") : std::vector<int64_t>(begin.size(), 1);
  if (end.size() != begin.size() || steps.size() != begin.size()) {
    fail("stridedSlice",
         "begin, end and strides must be equally long, but have {}, {} and {} entries",
         begin.size(), end.size(), steps.size());
  }
  const EntryMask fromFirst(attrs, "beginMask");
  const EntryMask toLast(attrs, "endMask");
  const EntryMask ellipsis(attrs, "ellipsisMask");
  const EntryMask newAxis(attrs, "newAxisMask");
  const EntryMask shrink(attrs, "shrinkAxisMask");
  if (const int64_t bits = attrs.integer("ellipsisMask", 0); (bits & (bits - 1)) != 0) {
    fail("stridedSlice", "ellipsisMask {} has more than one bit", bits);
  }
  int64_t named = 0;
  for (size_t i = 0; i < begin.size(); ++i) named += ellipsis[i] || newAxis[i] ? 0 : 1;
  if (named > input.rank()) {
    fail("stridedSlice", "{} axes are sliced, but shape {} has {}", named, input, input.rank());
  }

  int axis = 0;
  const auto take = [&](const Run& run) {
    runs.push_back(run);
    shape.append(run.count);
    ++axis;
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    if (ellipsis[i]) {
      for (int64_t left = input.rank() - named; left > 0; --left) take({0, input[axis], 1});
    } else if (newAxis[i]) {
      shape.append(1);
    } else if (steps[i] == 0) {
      fail("stridedSlice", "the stride on axis {} is 0", axis);
    } else if (shrink[i]) {
      if (begin[i] < -input[axis] || begin[i] >= input[axis]) {
        fail("stridedSlice", "index {} is out of range for axis {} of shape {}", begin[i], axis,
             input);
      }
      runs.push_back({begin[i] < 0 ? begin[i] + input[axis] : begin[i], 1, 1});
      ++axis;
    } else {
      take(runOf(input[axis], fromFirst[i] ? std::nullopt : std::optional(begin[i]),
                 toLast[i] ? std::nullopt : std::optional(end[i]), steps[i]));
    }
  }
  while (axis < input.rank()) take({0, input[axis], 1});

  const Shape strides = stridesOf(input);
  for (axis = 0; axis < input.rank(); ++axis) {
    offset += runs[axis].first * strides[axis];
    addAxis(runs[axis].count, runs[axis].step * strides[axis]);
  }
}

Reverse::Reverse(const Arrays& inputs, const Attrs& attrs) {
  shape = expectInputs("reverse", inputs, 1)[0].shape;
  const AxisSet reversed =
      attrs.has("dims") ? resolveAxes("reverse", attrs.integers("dims"), shape.rank()) : ~AxisSet();
  Shape strides = stridesOf(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!reversed[axis]) continue;
    offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  setStrides(strides);
}

Tile::Tile(const Arrays& inputs, const Attrs& attrs) {
  const Shape& input = expectInputs("tile", inputs, 1)[0].shape;
  const auto reps = attrs.integers("reps");
  if (reps.size() != input.size()) {
    fail("tile", "reps has {} axes, but shape {} has {}", reps.size(), input, input.size());
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (reps[axis] < 0) fail("tile", "reps {} has a negative count", Shape(reps));
    shape.append(checkedSize("tile", {reps[axis], input[axis]}));
  }
  if (checkedSize("tile", shape) == 0) return;
  const Shape strides = stridesOf(input);
  for (int axis = 0; axis < input.rank(); ++axis) {
    addAxis(reps[axis], 0);
    addAxis(input[axis], strides[axis]);
  }
}

BroadcastCopy::BroadcastCopy(const Arrays& inputs, const Attrs& attrs) {
  const Shape& input = expectInputs("broadcastTo", inputs, 1)[0].shape;
  shape = checkedShape(input, attrs);
  setStrides(stretchedStrides(input, shape.rank()));
}

Shape BroadcastCopy::checkedShape(const Shape& input, const Attrs& attrs) {
  const Shape shape = attrs.integers("shape");
  checkedSize("broadcastTo", shape);
  if (!broadcastsTo(input, shape)) {
    fail("broadcastTo", "shape {} does not broadcast to {}", input, shape);
  }
  return shape;
}

}  // namespace weft::ir

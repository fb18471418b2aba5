#include "kernel/assemble.h"

#include "base/shape.h"
#include "kernel/arguments.h"

namespace weft::kernel {

Concat::Concat(const Arrays& inputs, const Attrs& attrs) {
  if (inputs.empty()) fail("concat", "takes at least one tensor");
  const Array& first = inputs[0];
  const int axis = resolveAxis("concat", attrs.integer("axis"), first.shape.rank());
  shape = first.shape;
  shape[axis] = 0;
  outer = shape.elements(0, axis);
  for (const Array& input : inputs) {
    Shape expected = first.shape;
    expected[axis] = input.shape[axis];
    if (input.shape != expected) {
      fail("concat", "shapes {} and {} must be equal except on axis {}", first.shape, input.shape,
           axis);
    }
    if (input.dtype() != first.dtype()) {
      fail("concat", "{} can't be joined to {}", input.dtype(), first.dtype());
    }
    shape[axis] += input.shape[axis];
    checkedSize("concat", shape);
    widths.push_back(input.shape.elements(axis, shape.rank()));
  }
}

Pad::Pad(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs("pad", inputs, 1)[0].shape), value(attrs.number("constantValue")) {
  const Shape& input = inputs[0].shape;
  expectNumeric("pad", "x", inputs[0].dtype());
  const auto paddings = attrs.integers("paddings");
  if (paddings.size() != 2 * input.size()) {
    fail("pad", "shape {} needs {} pairs of paddings, but has {} numbers", input, input.size(),
         paddings.size());
  }
  for (size_t i = 0; i < paddings.size(); ++i) {
    if (paddings[i] < 0) fail("pad", "padding {} on axis {} is negative", paddings[i], i / 2);
    shape[static_cast<int>(i / 2)] += paddings[i];
  }
  checkedSize("pad", shape);

  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = input[axis];
    if (shape[axis] == length && !axes.empty()) {
      Axis& last = axes.back();
      last = {last.before * length, last.length * length, last.padded * length};
    } else {
      axes.push_back({paddings[2 * static_cast<size_t>(axis)], length, shape[axis]});
    }
  }
  if (axes.empty()) axes.push_back({0, 1, 1});
}

}  // namespace weft::kernel

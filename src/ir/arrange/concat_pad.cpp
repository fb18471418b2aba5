#include "ir/arrange/concat_pad.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Attr marginsAttr(std::string name, const Margins& margins) {
  std::vector<int64_t> flat;
  for (const auto& pair : margins) flat.insert(flat.end(), pair.begin(), pair.end());
  return {std::move(name), flat};
}

Margins marginsOf(std::string_view op, const Attrs& attrs, std::string_view name, size_t count,
                  size_t firstAxis) {
  const auto flat = attrs.integers(name);
  if (flat.size() != 2 * count) {
    fail(op, "it needs {} pairs of {}, but has {} numbers", count, name, flat.size());
  }
  Margins margins(count);
  for (size_t i = 0; i < flat.size(); ++i) {
    if (flat[i] < 0) {
      const std::string_view singular = name.substr(0, name.size() - 1);
      fail(op, "{} {} on axis {} is negative", singular, flat[i], firstAxis + i / 2);
    }
    margins[i / 2][i % 2] = flat[i];
  }
  return margins;
}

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
    : shape(expectInputs("pad", inputs, 1)[0].shape), value(attrs.number("constantValue", 0)) {
  const Shape& input = inputs[0].shape;
  expectNumeric("pad", "x", inputs[0].dtype());
  const Margins paddings = marginsOf("pad", attrs, "paddings", input.size());
  for (int axis = 0; axis < input.rank(); ++axis) {
    shape[axis] += paddings[axis][0] + paddings[axis][1];
  }
  checkedSize("pad", shape);

  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = input[axis];
    if (shape[axis] == length && !axes.empty()) {
      Axis& last = axes.back();
      last = {last.before * length, last.length * length, last.padded * length};
    } else {
      axes.push_back({paddings[axis][0], length, shape[axis]});
    }
  }
  if (axes.empty()) axes.push_back({0, 1, 1});
}

}  // namespace weft::ir

#include "kernel/view.h"

#include "base/broadcast.h"
#include "base/shape.h"
#include "kernel/arguments.h"

namespace weft::kernel {

void View::setStrides(const Shape& strides) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!axes.empty() && axes.back().stride == shape[axis] * strides[axis]) {
      axes.back() = {axes.back().length * shape[axis], strides[axis]};
    } else {
      axes.push_back({shape[axis], strides[axis]});
    }
  }
  if (axes.empty()) axes.push_back({1, 1});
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
  auto size = attrs.integers("size");
  if (std::max(begin.size(), size.size()) > input.size()) {
    fail("slice", "begin has {} axes and size has {}, but shape {} has only {}", begin.size(),
         size.size(), input, input.size());
  }
  begin.resize(input.size(), 0);
  size.resize(input.size(), -1);
  const Shape strides = stridesOf(input);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = size[axis] == -1 ? input[axis] - begin[axis] : size[axis];
    if (begin[axis] < 0 || length < 0 || begin[axis] + length > input[axis]) {
      fail("slice", "begin {} and size {} don't fit axis {} of shape {}", begin[axis], size[axis],
           axis, input);
    }
    shape.append(length);
    offset += begin[axis] * strides[axis];
  }
  setStrides(strides);
}

Stretch::Stretch(const Arrays& inputs, const Attrs& attrs) {
  const Shape& input = expectInputs("broadcastTo", inputs, 1)[0].shape;
  shape = checkedShape(input, attrs);
  const Shape inputStrides = stridesOf(input);
  Shape strides;
  for (int axis = input.rank() - shape.rank(); axis < input.rank(); ++axis) {
    strides.append(axis < 0 || input[axis] == 1 ? 0 : inputStrides[axis]);
  }
  setStrides(strides);
}

Shape Stretch::checkedShape(const Shape& input, const Attrs& attrs) {
  const Shape shape = attrs.integers("shape");
  checkedSize("broadcastTo", shape);
  if (!broadcastsTo(input, shape)) {
    fail("broadcastTo", "shape {} does not broadcast to {}", input, shape);
  }
  return shape;
}

}  // namespace weft::kernel

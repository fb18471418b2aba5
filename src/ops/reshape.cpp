// Ops that change only a tensor's shape. None of them computes a deferred tensor of real numbers,
// except to broadcast it.
#include <weft/arrange.h>

#include <algorithm>

#include "base/dtype.h"
#include "base/shape.h"
#include "engine/deferral.h"
#include "engine/run_kernel.h"
#include "engine/tape.h"
#include "kernel/arguments.h"
#include "kernel/view.h"
#include "ops/families.h"

namespace weft {
namespace {

/// Fills in a length of -1.
Shape resolveShape(const Tensor& x, const Shape& asked) {
  Shape shape = asked;
  const auto free = static_cast<int>(std::ranges::find(asked, -1) - asked.begin());
  if (free < shape.rank()) {
    if (std::ranges::count(asked, -1) > 1) fail("reshape", "shape {} has more than one -1", asked);
    shape[free] = 1;
    const int64_t rest = checkedSize("reshape", shape);
    if (rest == 0) fail("reshape", "the -1 in shape {} could be any length", asked);
    shape[free] = x.size() / rest;
  }
  if (checkedSize("reshape", shape) != x.size()) {
    fail("reshape", "the {} elements of shape {} don't fit shape {}", x.size(), x.shape(), asked);
  }
  return shape;
}

Tensors stretch(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& x = expectInputs("broadcastTo", inputs, 1)[0];
  const Shape shape = kernel::Stretch::checkedShape(x.shape(), attrs);
  if (shape.elements() == x.size()) return {reshape(x, shape)};
  if (!isReal(x.dtype())) return runKernel("Stretch", inputs, attrs);
  return {applyPrimitive(Op::cast, x.dtype(), shape, std::array{&x})};
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  const NodePtr& node = TensorAccess::node("reshape", x);
  Tensor result = TensorAccess::make(resolveShape(x, shape), node);
  if (Tape::watches(x)) Tape::record("Reshape", {x}, {&result, 1});
  return result;
}

Tensor expandDims(const Tensor& x, int axis) {
  const int position = resolveAxis("expandDims", axis, x.rank() + 1);
  std::vector<int64_t> lengths(x.shape().begin(), x.shape().end());
  lengths.insert(lengths.begin() + position, 1);
  return reshape(x, lengths);
}

Tensor squeeze(const Tensor& x, const Axes& axes) {
  const auto& list = axes.list();
  const bool all = !list || list->empty();
  const AxisSet chosen = all ? AxisSet() : resolveAxes("squeeze", *list, x.rank());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t length = x.shape()[axis];
    if (chosen[axis] && length != 1) {
      fail("squeeze", "axis {} of shape {} has length {}, not 1", axis, x.shape(), length);
    }
    if (!chosen[axis] && (!all || length != 1)) shape.append(length);
  }
  return reshape(x, shape);
}

Tensor broadcastTo(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape && x.defined()) return x;
  return runKernel1("BroadcastTo", {x}, {{"shape", shape}});
}

void ops::registerReshape() {
  addComposedKernel("Identity", [](const Tensors& inputs, const Attrs& /*attrs*/) {
    return expectInputs("identity", inputs, 1);
  });

  addComposedKernel("Reshape", [](const Tensors& inputs, const Attrs& attrs) {
    return Tensors{reshape(expectInputs("reshape", inputs, 1)[0], attrs.integers("shape"))};
  });
  addGradient("Reshape", [](const GradientCall& call) {
    return Tensors{reshape(call.dys[0], call.inputs[0].shape())};
  });

  addComposedKernel("BroadcastTo", stretch);
  addGradient("BroadcastTo", [](const GradientCall& call) { return call.dys; });
}

}  // namespace weft

// Ops that change only a tensor's shape. None of them computes a deferred tensor of real numbers,
// except to broadcast it.
#include <weft/arrange.h>
#include <weft/create.h>

#include <algorithm>

#include "base/dtype.h"
#include "base/shape.h"
#include "eager/deferral.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/arrange/view.h"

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
  const Shape shape = ir::BroadcastCopy::checkedShape(x.shape(), attrs);
  if (shape.elements() == x.size()) return {reshape(x, shape)};
  if (!isReal(x.dtype())) return runKernel("BroadcastCopy", inputs, attrs);
  return {applyPrimitive(Op::cast, x.dtype(), shape, std::array{&x})};
}

Tensor insertAxis(const Tensor& x, int64_t axis) {
  const int position = resolveAxis("expandDims", axis, x.rank() + 1);
  std::vector<int64_t> lengths(x.shape().begin(), x.shape().end());
  lengths.insert(lengths.begin() + position, 1);
  return reshape(x, lengths);
}

Shape shapeWrittenIn(const Tensor& lengths, std::string_view argument) {
  expectDType("broadcastArgs", argument, lengths.dtype(), DType::int32);
  expectRank("broadcastArgs", argument, lengths.shape(), 1);
  const Shape shape = lengths.toVector<int64_t>();
  if (std::ranges::any_of(shape, [](int64_t length) { return length < -1; })) {
    fail("broadcastArgs", "shape {} has a negative length other than -1", shape);
  }
  return shape;
}

/// These shapes belong to no tensor: a length may be unknown, and there is no limit on their size.
Tensors broadcastArgsKernel(const Tensors& inputs, const Attrs& /*attrs*/) {
  expectInputs("broadcastArgs", inputs, 2);
  const Shape s0 = shapeWrittenIn(inputs[0], "s0");
  const Shape s1 = shapeWrittenIn(inputs[1], "s1");
  Shape result = s0.rank() >= s1.rank() ? s0 : s1;
  const Shape& shorter = s0.rank() >= s1.rank() ? s1 : s0;
  int axis = result.rank() - shorter.rank();
  for (const int64_t length : shorter) {
    int64_t& other = result[axis++];
    if (other == 1) other = length;
    if (length != other && length != 1) {
      fail("broadcastArgs", "shapes {} and {} do not broadcast: {} and {} differ", s0, s1, other,
           length);
    }
  }
  return {tensor(result)};
}

}  // namespace

Tensor clone(const Tensor& x) {
  TensorAccess::node("clone", x);
  return x;
}

Tensor ensureShape(const Tensor& x, const Shape& shape) {
  TensorAccess::node("ensureShape", x);
  const auto fits = [](int64_t length, int64_t wanted) { return wanted == -1 || length == wanted; };
  if (!std::equal(x.shape().begin(), x.shape().end(), shape.begin(), shape.end(), fits)) {
    fail("ensureShape", "shape {} is not {}", x.shape(), shape);
  }
  return x;
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  const NodePtr& node = TensorAccess::node("reshape", x);
  Tensor result = TensorAccess::make(resolveShape(x, shape), node);
  if (Tape::watches(x)) Tape::record(ir::AnyOp(opTypeToRun("Reshape"), Attrs()), {x}, {&result, 1});
  return result;
}

Tensor expandDims(const Tensor& x, int axis) { return insertAxis(x, axis); }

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

Tensor broadcastArgs(const IndexTensor& s0, const IndexTensor& s1) {
  return runKernel1("BroadcastArgs", {s0, s1});
}

void registerReshapeOps() {
  addComposedKernel("Identity", [](const Tensors& inputs, const Attrs& /*attrs*/) {
    return expectInputs("identity", inputs, 1);
  });

  addComposedKernel("Reshape", [](const Tensors& inputs, const Attrs& attrs) {
    return Tensors{reshape(expectInputs("reshape", inputs, 1)[0], attrs.integers("shape"))};
  });
  addGradient("Reshape", [](const GradientCall& call) {
    return Tensors{reshape(call.dys[0], call.inputs[0].shape())};
  });

  addComposedKernel("ExpandDims", [](const Tensors& inputs, const Attrs& attrs) {
    return Tensors{insertAxis(expectInputs("expandDims", inputs, 1)[0], attrs.integer("dim", 0))};
  });

  addComposedKernel("BroadcastArgs", broadcastArgsKernel);
  addComposedKernel("BroadcastTo", stretch);
  addGradient("BroadcastTo", [](const GradientCall& call) { return call.dys; });
}

}  // namespace weft

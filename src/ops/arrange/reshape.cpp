// Ops that change only a tensor's shape. None of them computes a deferred tensor of real numbers,
// except to broadcast it.
#include "ir/arrange/reshape.h"

#include <weft/arrange.h>

#include <algorithm>

#include "base/shape.h"
#include "eager/apply.h"
#include "eager/deferral/deferral.h"
#include "ir/arguments.h"
#include "ir/arrange/view.h"

namespace weft {
namespace {

Tensor broadcastInput(const ir::BroadcastTo& op, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  op.check(x.shape());
  if (op.shape.elements() == x.size()) return reshape(x, op.shape);
  if (!isReal(x.dtype())) return apply(ir::BroadcastCopy{op.shape}, inputs);
  return applyPrimitive(Op::cast, x.dtype(), op.shape, std::array{&x});
}

Tensor insertAxis(const Tensor& x, int64_t axis) {
  const int position = resolveAxis("expandDims", axis, x.rank() + 1);
  std::vector<int64_t> lengths(x.shape().begin(), x.shape().end());
  lengths.insert(lengths.begin() + position, 1);
  return reshape(x, lengths);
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
  return apply(ir::Reshape{shape}, std::span(&x, 1));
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
  return apply(ir::BroadcastTo{shape}, {x});
}

Tensor broadcastArgs(const IndexTensor& s0, const IndexTensor& s1) {
  return apply(ir::BroadcastArgs{}, {s0, s1});
}

void registerReshapeOps() {
  addComposed<ir::Identity>([](const ir::Identity& /*op*/, TensorSpan x) { return x[0]; });
  addView<ir::Reshape>([](const ir::Reshape& op, TensorSpan x) {
    return TensorAccess::make(op.resolve(x[0].shape()), TensorAccess::node("reshape", x[0]));
  });
  addGradient<ir::Reshape>([](const ir::Reshape& /*op*/, const Backward& call) {
    return Tensors{reshape(call.dys[0], call.inputs[0].shape())};
  });
  addComposed<ir::ExpandDims>(
      [](const ir::ExpandDims& op, TensorSpan x) { return insertAxis(x[0], op.dim); });
  addComposed<ir::BroadcastTo>(broadcastInput);
  addGradient<ir::BroadcastTo>(
      [](const ir::BroadcastTo& /*op*/, const Backward& call) { return call.dys; });
}

}  // namespace weft

// Ops between one tensor and a list of them.
#include "ir/arrange/stack.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>

#include <algorithm>

#include "base/shape.h"
#include "eager/apply.h"
#include "ir/arguments.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"

namespace weft {
namespace {

/// Returns the first of the tensors, once there is one and the others are like it.
const Tensor& expectAlike(std::string_view op, TensorSpan tensors) {
  if (tensors.empty()) fail(op, "takes at least one tensor");
  const Tensor& first = tensors[0];
  for (const Tensor& other : tensors) {
    if (other.shape() != first.shape() || other.dtype() != first.dtype()) {
      fail(op, "the tensors must have one dtype and shape, but {} {} differs from {} {}",
           other.dtype(), other.shape(), first.dtype(), first.shape());
    }
  }
  return first;
}

/// A part takes memory even when it has no elements, so an empty tensor's axis can ask for too
/// many.
size_t checkedPartCount(std::string_view op, int64_t count) {
  if (count > 1 << 24) fail(op, "{} parts are past the limit of 2^24", count);
  return static_cast<size_t>(count);
}

Tensors cutAlong(const Tensor& x, int axis, const ir::Ints& sizes) {
  Tensors parts;
  parts.reserve(sizes.size());
  ir::Slice part{ir::Ints(axis + 1, 0), x.shape()};
  for (const int64_t size : sizes) {
    part.size[axis] = size;
    parts.push_back(apply(part, {x}));
    part.begin[axis] += size;
  }
  return parts;
}

ir::Ints equalParts(const Shape& shape, int axis, int64_t count) {
  if (count < 1 || shape[axis] % count != 0) {
    fail("split", "axis {} of shape {} can't be cut into {} equal parts", axis, shape, count);
  }
  ir::Ints sizes(checkedPartCount("split", count), shape[axis] / count);
  return sizes;
}

/// Fills in a size of -1.
ir::Ints givenParts(const Shape& shape, int axis, ir::Ints sizes) {
  int64_t* const free = std::ranges::find(sizes, -1);
  if (free != sizes.end()) *free = 0;
  int64_t left = shape[axis];
  for (const int64_t size : sizes) {
    if (size < 0) fail("split", "size {} is negative, and only one size may be -1", size);
    left -= size;
    if (left < 0) fail("split", "the sizes add up to more than axis {} of shape {}", axis, shape);
  }
  if (free != sizes.end()) {
    *free = left;
  } else if (left > 0) {
    fail("split", "the sizes add up to {}, less than axis {} of shape {}", shape[axis] - left, axis,
         shape);
  }
  return sizes;
}

Tensors splitParts(const ir::SplitV& op, TensorSpan inputs) {
  const Shape& shape = inputs[0].shape();
  const int axis = resolveAxis("split", op.axis, shape.rank());
  const auto& [count, sizes] = op.numOrSizeSplits;
  return cutAlong(inputs[0], axis,
                  count ? equalParts(shape, axis, *count) : givenParts(shape, axis, sizes));
}

Tensors unstackParts(const ir::Unpack& op, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  const int axis = resolveAxis("unstack", op.axis, x.rank());
  Tensors parts = cutAlong(x, axis, ir::Ints(checkedPartCount("unstack", x.shape()[axis]), 1));
  for (Tensor& part : parts) part = squeeze(part, axis);
  return parts;
}

Tensor stackParts(const ir::Pack& op, TensorSpan inputs) {
  const int axis = resolveAxis("stack", op.axis, expectAlike("stack", inputs).rank() + 1);
  Tensors parts = inputs.toList();
  for (Tensor& part : parts) part = expandDims(part, axis);
  return parts.size() == 1 ? parts[0] : concat(parts, axis);
}

/// The additions are deferred, so that each pass over memory adds many tensors.
Tensor addAll(const ir::AddN& /*op*/, TensorSpan inputs) {
  Tensor total = expectAlike("addN", inputs);
  expectNumeric("addN", "tensors", total.dtype());
  for (size_t i = 1; i < inputs.size(); ++i) total = total + inputs[i];
  return total;
}

Tensors partsOf(ir::OpRef op, const Tensor& x) {
  Results parts = applyAll(op, {x});
  return {std::make_move_iterator(parts.begin()), std::make_move_iterator(parts.end())};
}

}  // namespace

Tensor stack(const Tensors& tensors, int axis) { return apply(ir::Pack{{axis}}, tensors); }

Tensors unstack(const Tensor& x, int axis) { return partsOf(ir::Unpack{{axis}}, x); }

Tensors split(const Tensor& x, int64_t count, int axis) {
  return partsOf(ir::SplitV{{count, {}}, axis}, x);
}

Tensors split(const Tensor& x, std::span<const int64_t> sizes, int axis) {
  return partsOf(ir::SplitV{{{}, sizes}, axis}, x);
}

Tensors split(const Tensor& x, std::initializer_list<int64_t> sizes, int axis) {
  return split(x, std::span(sizes), axis);
}

Tensor addN(const Tensors& tensors) { return apply(ir::AddN{}, tensors); }

void registerStackOps() {
  addComposed<ir::Pack>(stackParts);
  addGradient<ir::Pack>([](const ir::Pack& op, const Backward& call) {
    return partsOf(ir::Unpack{{op.axis}}, call.dys[0]);
  });
  addComposed<ir::AddN>(addAll);

  // The slices' own gradients would pad each part to the size of the whole.
  addComposed<ir::Unpack>(unstackParts);
  addGradient<ir::Unpack>([](const ir::Unpack& op, const Backward& call) {
    return Tensors{apply(ir::Pack{{op.axis}}, call.dys)};
  });
  addComposed<ir::SplitV>(splitParts);
  addGradient<ir::SplitV>([](const ir::SplitV& op, const Backward& call) {
    return Tensors{apply(ir::Concat{op.axis}, call.dys)};
  });
}

}  // namespace weft

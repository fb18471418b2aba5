// Ops between one tensor and a list of them.
#include <weft/arrange.h>
#include <weft/elementwise.h>

#include <algorithm>

#include "base/shape.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"

namespace weft {
namespace {

/// Returns the first of the tensors, once there is one and the others are like it.
const Tensor& expectAlike(std::string_view op, const Tensors& tensors) {
  if (tensors.empty()) fail(op, "takes at least one tensor");
  const Tensor& first = tensors[0];
  for (const Tensor& other : tensors) {
    TensorAccess::node(op, other);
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

Tensors cutAlong(const Tensor& x, int axis, const std::vector<int64_t>& sizes) {
  Tensors parts;
  parts.reserve(sizes.size());
  std::vector<int64_t> begin(axis + 1, 0);
  Shape part = x.shape();
  for (const int64_t size : sizes) {
    part[axis] = size;
    parts.push_back(slice(x, begin, part));
    begin[axis] += size;
  }
  return parts;
}

std::vector<int64_t> equalParts(const Shape& shape, int axis, int64_t count) {
  if (count < 1 || shape[axis] % count != 0) {
    fail("split", "axis {} of shape {} can't be cut into {} equal parts", axis, shape, count);
  }
  std::vector<int64_t> sizes(checkedPartCount("split", count), shape[axis] / count);
  return sizes;
}

/// Fills in a size of -1.
std::vector<int64_t> givenParts(const Shape& shape, int axis, std::vector<int64_t> sizes) {
  const auto free = std::ranges::find(sizes, -1);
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

Tensors splitKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& x = expectInputs("split", inputs, 1)[0];
  const int axis = resolveAxis("split", attrs.integer("axis", 0), x.rank());
  constexpr std::string_view kSplits = "numOrSizeSplits";
  const bool isCount = std::ranges::any_of(attrs, [&](const Attr& attr) {
    return attr.name == kSplits && std::holds_alternative<double>(attr.value);
  });
  return cutAlong(x, axis,
                  isCount ? equalParts(x.shape(), axis, attrs.integer(kSplits))
                          : givenParts(x.shape(), axis, attrs.integers(kSplits)));
}

Tensors unstackKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& x = expectInputs("unstack", inputs, 1)[0];
  const int axis = resolveAxis("unstack", attrs.integer("axis", 0), x.rank());
  Tensors parts =
      cutAlong(x, axis, std::vector<int64_t>(checkedPartCount("unstack", x.shape()[axis]), 1));
  for (Tensor& part : parts) part = squeeze(part, axis);
  return parts;
}

Tensors stackKernel(const Tensors& inputs, const Attrs& attrs) {
  const int rank = expectAlike("stack", inputs).rank();
  const int axis = resolveAxis("stack", attrs.integer("axis", 0), rank + 1);
  Tensors parts = inputs;
  for (Tensor& part : parts) part = expandDims(part, axis);
  return parts.size() == 1 ? parts : Tensors{concat(parts, axis)};
}

/// The additions are deferred, so that each pass over memory adds many tensors.
Tensors addNKernel(const Tensors& inputs, const Attrs& /*attrs*/) {
  Tensor total = expectAlike("addN", inputs);
  expectNumeric("addN", "tensors", total.dtype());
  for (size_t i = 1; i < inputs.size(); ++i) total = total + inputs[i];
  return {total};
}

}  // namespace

Tensor stack(const Tensors& tensors, int axis) {
  return runKernel1("Pack", tensors, {{"axis", axis}});
}

Tensors unstack(const Tensor& x, int axis) { return runKernel("Unpack", {x}, {{"axis", axis}}); }

Tensors split(const Tensor& x, int64_t count, int axis) {
  return runKernel("SplitV", {x}, {{"numOrSizeSplits", count}, {"axis", axis}});
}

Tensors split(const Tensor& x, std::span<const int64_t> sizes, int axis) {
  return runKernel("SplitV", {x}, {{"numOrSizeSplits", sizes}, {"axis", axis}});
}

Tensors split(const Tensor& x, std::initializer_list<int64_t> sizes, int axis) {
  return split(x, std::span(sizes), axis);
}

Tensor addN(const Tensors& tensors) { return runKernel1("AddN", tensors); }

void registerStackOps() {
  addComposedKernel("Pack", stackKernel);
  addGradient("Pack",
              [](const GradientCall& call) { return runKernel("Unpack", call.dys, call.attrs); });
  addComposedKernel("AddN", addNKernel);

  // The slices' own gradients would pad each part to the size of the whole.
  addComposedKernel("Unpack", unstackKernel);
  addGradient("Unpack",
              [](const GradientCall& call) { return runKernel("Pack", call.dys, call.attrs); });
  addComposedKernel("SplitV", splitKernel);
  addGradient("SplitV", [](const GradientCall& call) {
    return Tensors{concat(call.dys, static_cast<int>(call.attrs.integer("axis", 0)))};
  });
}

}  // namespace weft

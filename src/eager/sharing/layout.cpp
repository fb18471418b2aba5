#include "eager/sharing/layout.h"

#include <weft/create.h>

#include "backends/cpu/kernels/copy.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/backends.h"

namespace weft {
namespace {

/// The same memory as bytes, which need no alignment.
ir::View inBytes(const ir::View& view) {
  const auto size = static_cast<int64_t>(elementSize(view.result.dtype));
  ir::View bytes{{DType::uint8, {view.result.shape.elements(), size}}};
  for (const auto [length, stride] : view.axes) bytes.addAxis(length, stride * size);
  bytes.addAxis(size, 1);
  return bytes;
}

Tensor gatheredFrom(const void* first, const ir::View& view) {
  const auto& [dtype, shape] = view.result;
  HostBuffer buffer(dtype, shape.elements());
  const bool isAligned = reinterpret_cast<uintptr_t>(first) % alignmentOf(dtype) == 0;
  cpu::gatherView(isAligned ? view : inBytes(view), first, buffer.bytes());
  if (dtype == DType::boolean) {
    const std::span bytes(static_cast<uint8_t*>(buffer.bytes()), buffer.byteSize());
    for (uint8_t& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  return tensor(std::move(buffer), shape);
}

}  // namespace

StridedLayout::StridedLayout(std::string_view op, const ir::TensorType& type,
                             std::span<const int64_t> strides)
    : view_{type} {
  const Shape& shape = type.shape;
  if (!strides.empty() && strides.size() != shape.size()) {
    fail(op, "there are {} strides, but shape {} has {} axes", strides.size(), shape, shape.size());
  }
  if (checkedSize(op, shape) == 0) return;
  const Shape steps = strides.empty() ? stridesOf(shape) : Shape(strides);
  const auto most = std::min<int64_t>(kMaxElements, PTRDIFF_MAX / elementSize(type.dtype));
  extent_ = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t gaps = shape[axis] - 1;
    if (gaps == 0) continue;
    const int64_t widest = (most - extent_) / gaps;
    if (steps[axis] > widest || steps[axis] < -widest) {
      fail(op, "shape {} with strides {} reaches further than any memory", shape, steps);
    }
    extent_ += std::abs(steps[axis]) * gaps;
    before_ -= std::min<int64_t>(steps[axis], 0) * gaps;
  }
  view_ = ir::viewOf(type, steps);
}

Bytes StridedLayout::memoryAround(const void* first) const {
  const size_t size = elementSize(view_.result.dtype);
  return {static_cast<const std::byte*>(first) - static_cast<size_t>(before_) * size,
          static_cast<size_t>(extent_) * size};
}

Tensor StridedLayout::tensorAt(const void* first, std::shared_ptr<const void> owner,
                               const std::shared_ptr<Loan>& loan) const {
  const auto& [dtype, shape] = view_.result;
  NodePtr node;
  if (view_.isContiguous()) {
    node = std::make_shared<Node>(
        std::make_shared<HostBuffer>(dtype, shape.elements(), first, std::move(owner)), loan);
  } else {
    auto job = [first, view = view_, kept = std::move(owner)] { return gatheredFrom(first, view); };
    node = std::make_shared<Node>(dtype, shape.elements(),
                                  std::make_shared<Expression>(Expression{.op = Op::input,
                                                                          .backend = &cpuBackend(),
                                                                          .operands = {},
                                                                          .footprint = {},
                                                                          .user = {},
                                                                          .job = std::move(job)}));
  }
  if (loan) loan->add(node);
  return TensorAccess::make(shape, std::move(node));
}

}  // namespace weft

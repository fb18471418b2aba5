#include <weft/borrow.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include <algorithm>

#include "backends/cpu/kernels/copy.h"
#include "base/fail.h"
#include "base/memory/host_buffer.h"
#include "base/shape.h"
#include "eager/deferral/deferral.h"
#include "eager/recording/tape.h"
#include "eager/sharing/layout.h"

namespace weft {
namespace {

/// Whether each axis steps clear over all that the shorter steps reach.
bool hasPlaceForEach(const ir::View& view) {
  auto axes = view.axes;
  std::ranges::sort(axes, {}, [](ir::View::Axis axis) { return std::abs(axis.stride); });
  int64_t reach = 0;
  for (const auto [length, stride] : axes) {
    if (std::abs(stride) <= reach) return false;
    reach += std::abs(stride) * (length - 1);
  }
  return true;
}

void expectRoom(const StridedLayout& layout, size_t size, std::span<const int64_t> strides) {
  const Shape& shape = layout.view().result.shape;
  if (strides.empty() && !std::cmp_equal(size, layout.extent())) {
    fail("copyTo", "shape {} has {} elements, but the span has {}", shape, layout.extent(), size);
  }
  if (std::cmp_less(size, layout.extent())) {
    fail("copyTo", "shape {} with strides {} reaches over {} elements, but the span has {}", shape,
         Shape(strides), layout.extent(), size);
  }
  if (!hasPlaceForEach(layout.view())) {
    fail("copyTo", "the axes of shape {} overlap with strides {}", shape, Shape(strides));
  }
}

}  // namespace

Borrowed::Borrowed(const void* first, DType dtype, const Shape& shape,
                   std::span<const int64_t> strides) {
  const StridedLayout layout("borrow", {dtype, shape}, strides);
  if (first == nullptr && layout.extent() > 0) fail("borrow", "the pointer is null");
  const auto loan = std::make_shared<Loan>();
  Tensor::operator=(layout.tensorAt(first, loan->borrow(), loan));
  borrow_ = std::make_unique<detail::Borrow>(layout.memoryAround(first), loan);
}

Borrowed::Borrowed(Borrowed&& other) noexcept = default;

Borrowed::Borrowed(const Borrowed& other) : Tensor(other) {}

Borrowed& Borrowed::operator=(Borrowed other) noexcept {
  std::swap<Tensor>(*this, other);
  borrow_.swap(other.borrow_);
  return *this;
}

// Its own use of the memory ends before the borrow does, so that it calls for no copy.
Borrowed::~Borrowed() { Tensor::operator=(Tensor()); }

void detail::copyTo(const Tensor& x, void* out, size_t size, DType dtype,
                    std::span<const int64_t> strides) {
  TensorAccess::node("copyTo", x);
  const StridedLayout layout("copyTo", {dtype, x.shape()}, strides);
  expectRoom(layout, size, strides);
  if (x.size() == 0) return;
  if (out == nullptr) fail("copyTo", "the span's pointer is null");
  if ((x.dtype() == DType::string) != (dtype == DType::string)) {
    fail("copyTo", "{} can't be converted to {}", x.dtype(), dtype);
  }
  void* first = static_cast<std::byte*>(out) + layout.before() * elementSize(dtype);
  const Bytes target = layout.memoryAround(first);
  Borrow::recallAll(target);

  const Tape::Pause pause;
  const Tensor converted = cast(x, dtype);
  const NodePtr& node = TensorAccess::node("copyTo", converted);
  if (layout.view().isContiguous() && tryComputeInto(node, first)) return;
  compute(node);
  auto source = node->inMainMemory();
  if (overlap(bytesOf(*source), target)) source = std::make_shared<HostBuffer>(source->download());
  cpu::scatterView(layout.view(), source->bytes(), first);
}

Tensor detail::takeOver(std::shared_ptr<const void> owner, const void* elements, DType dtype,
                        int64_t size, const Shape& shape) {
  // No vector code reads strings.
  const size_t padding = dtype == DType::string ? HostBuffer::kPadding : 0;
  const size_t bytes = static_cast<size_t>(size) * elementSize(dtype);
  return tensor(HostBuffer(dtype, size, elements, countedAsInUse(std::move(owner), bytes), padding),
                shape);
}

}  // namespace weft

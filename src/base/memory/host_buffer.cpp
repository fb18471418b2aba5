#include "base/memory/host_buffer.h"

#include <atomic>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/memory/allocator.h"
#include "base/memory/memo.h"
#include "base/memory/usage.h"
#include "base/threads/pool.h"

namespace weft {
namespace {

int64_t storable(int64_t size) {
  constexpr int64_t kMost = std::min<uint64_t>(kMaxElements, SIZE_MAX / 2 / sizeof(std::string));
  if (size < 0 || size > kMost) fail("buffer", "{} elements can't be stored", size);
  return size;
}

bool canBeReadInPlace(DType dtype, int64_t size, const void* elements) {
  if (dtype == DType::boolean) {
    const auto* bytes = static_cast<const uint8_t*>(elements);
    return std::reduce(bytes, bytes + size, uint8_t{0}, std::bit_or<uint8_t>()) <= 1;
  }
  return reinterpret_cast<uintptr_t>(elements) % alignmentOf(dtype) == 0;
}

}  // namespace

HostBuffer::HostBuffer(DType dtype, int64_t size) : Buffer(dtype, storable(size)) { acquire(); }

HostBuffer::HostBuffer(DType dtype, int64_t size, const void* elements,
                       std::shared_ptr<const void> owner, size_t padding)
    : Buffer(dtype, storable(size)) {
  if (size > 0 && (elements == nullptr || !owner))
    fail("buffer", "a view needs memory and an owner");
  if (size > 0 && canBeReadInPlace(dtype, size, elements)) {
    isPadded_ = padding >= kPadding;
    data_ = const_cast<void*>(elements);
    owner_ = std::move(owner);
    return;
  }
  acquire();
  const auto* from = static_cast<const uint8_t*>(elements);
  if (dtype == DType::boolean) {
    std::transform(from, from + size, data<bool>(), [](uint8_t byte) { return byte != 0; });
  } else {
    std::copy_n(from, byteSize(), static_cast<uint8_t*>(data_));
  }
}

void HostBuffer::acquire() {
  const size_t bytes = byteSize();
  // Strings may point into themselves, so they can't be where a move copies bytes.
  const bool isSmall = bytes <= kMostBytesInside && dtype() != DType::string;
  data_ = isSmall ? small_.data() : allocate(bytes + kPadding);
  if (dtype() == DType::string) std::uninitialized_default_construct_n(data<std::string>(), size());
  countUse({.hostBytes = static_cast<int64_t>(bytes)});
}

HostBuffer::HostBuffer(HostBuffer&& other) noexcept
    : Buffer(other.dtype(), other.size()),
      isPadded_(other.isPadded_),
      data_(std::exchange(other.data_, nullptr)),
      owner_(std::move(other.owner_)) {
  if (data_ != other.small_.data()) return;
  small_ = other.small_;
  data_ = small_.data();
}

HostBuffer::~HostBuffer() {
  delete memo_.load(std::memory_order_acquire);
  if (data_ == nullptr || owner_) return;
  const size_t bytes = byteSize();
  if (dtype() == DType::string) std::destroy_n(static_cast<std::string*>(data_), size());
  if (data_ != small_.data()) deallocate(data_, bytes + kPadding);
  countUse({.hostBytes = -static_cast<int64_t>(bytes)});
}

HostBuffer HostBuffer::download() const {
  HostBuffer copy(dtype(), size());
  withElementType(dtype(),
                  [&]<class T>(const T&) { std::copy_n(data<T>(), size(), copy.data<T>()); });
  return copy;
}

size_t HostBuffer::byteSize() const { return static_cast<size_t>(size()) * elementSize(dtype()); }

void HostBuffer::require(DType expected) const {
  if (dtype() != expected) fail("data", "the elements are {}, not {}", dtype(), expected);
}

std::shared_ptr<const void> countedAsInUse(std::shared_ptr<const void> owner, size_t bytes) {
  const auto count = static_cast<int64_t>(bytes);
  countUse({.hostBytes = count});
  const void* address = owner.get();
  return {address, [count, kept = std::move(owner)](const void* /*address*/) {
            countUse({.hostBytes = -count});
          }};
}

HostBuffer filledBuffer(DType dtype, int64_t size, double value) {
  HostBuffer buffer(dtype, size);
  withElementType(dtype, [&]<class T>(const T&) {
    T* out = buffer.data<T>();
    const T element = fromDouble<T>(value);
    parallelFor(size, 1,
                [&](int64_t begin, int64_t end) { std::fill(out + begin, out + end, element); });
  });
  return buffer;
}

}  // namespace weft

// The storage behind tensors, as kernels and backends see it.
#pragma once

#include <weft/dtype.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>

namespace weft {

class HostBuffer;
class Node;
namespace detail {
class Memo;
}

/// A run of elements, in main memory or on a device. It doesn't change once a kernel returns it.
class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  /// This buffer if it is in main memory, and otherwise null.
  virtual const HostBuffer* host() const { return nullptr; }

  /// A copy in main memory.
  virtual HostBuffer download() const = 0;

 protected:
  Buffer(DType dtype, int64_t size) : size_(size), dtype_(dtype) {}

 private:
  int64_t size_;
  DType dtype_;
};

using BufferPtr = std::shared_ptr<const Buffer>;

/// A buffer in main memory. Numbers start out unset, and strings empty. A bool must be 0 or 1.
class HostBuffer final : public Buffer {
 public:
  /// The bytes past the last element that may be read, so that vector code needs no masked loads.
  static constexpr size_t kPadding = 64;

  HostBuffer(DType dtype, int64_t size);

  /// A view of memory that `owner` keeps alive, and that must not change meanwhile. `padding` more
  /// bytes may be read after it. Elements that are misaligned, or bools beyond 1, are copied.
  HostBuffer(DType dtype, int64_t size, const void* elements, std::shared_ptr<const void> owner,
             size_t padding = 0);

  HostBuffer(HostBuffer&& other) noexcept;
  ~HostBuffer() override;

  const HostBuffer* host() const override { return this; }
  HostBuffer download() const override;

  /// The elements. T must match the dtype.
  template <Element T>
  T* data() {
    require(kDTypeOf<T>);
    return static_cast<T*>(data_);
  }
  template <Element T>
  const T* data() const {
    require(kDTypeOf<T>);
    return static_cast<const T*>(data_);
  }

  void* bytes() { return data_; }
  const void* bytes() const { return data_; }
  size_t byteSize() const;

  /// What keeps a view's memory alive. It is null for a buffer that has memory of its own.
  const std::shared_ptr<const void>& owner() const { return owner_; }

  /// Whether `kPadding` bytes may be read past the end, as they may in any kernel's input.
  bool isPadded() const { return isPadded_; }

 private:
  friend class Node;
  friend class detail::Memo;

  static constexpr size_t kMostBytesInside = 64;

  /// For numbers that fit inside it. Whoever makes it counts them as in use.
  struct Inside {};
  HostBuffer(Inside /*tag*/, DType dtype, int64_t size) : Buffer(dtype, size) {
    data_ = small_.data();
  }

  void acquire();
  void require(DType expected) const;

  bool isPadded_ = true;
  void* data_ = nullptr;  // The gdb printers find it by its place.
  std::shared_ptr<const void> owner_;
  mutable std::atomic<detail::Memo*> memo_ = nullptr;
  // It saves small tensors an allocation.
  alignas(16) std::array<std::byte, kMostBytesInside + kPadding> small_;
};

}  // namespace weft

// Memory that a thread works in, from a stack that it keeps between kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft {

/// Bytes of unset contents, aligned to a cache line. One must end on the thread that made it, and
/// before any older one does. What doesn't fit on the thread's stack comes from `allocate`.
class ThreadScratch {
 public:
  explicit ThreadScratch(size_t bytes);
  ThreadScratch(const ThreadScratch&) = delete;
  ThreadScratch& operator=(const ThreadScratch&) = delete;
  ~ThreadScratch();

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  size_t bytes_;
  struct ScratchStack* stack_ = nullptr;  // Null unless the memory is from there.
};

/// The same as an array of plain values.
template <class T>
class ScratchArray : private ThreadScratch, public std::span<T> {
 public:
  explicit ScratchArray(int64_t count)
      : ThreadScratch(static_cast<size_t>(count) * sizeof(T)),
        std::span<T>(as<T>(), static_cast<size_t>(count)) {}
};

}  // namespace weft

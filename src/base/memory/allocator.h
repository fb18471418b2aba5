// Main memory for tensors. Large blocks are kept for reuse, because faulting fresh pages in takes
// several times longer than an element-wise op on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft {

/// Memory aligned to a cache line. Throws an `Error` if there is none.
void* allocate(size_t bytes);

/// Takes back what `allocate` gave for the same number of bytes.
void deallocate(void* memory, size_t bytes) noexcept;

/// What is kept for reuse.
int64_t cachedBytes();

/// Memory for a kernel to work in, of unset contents.
class Scratch {
 public:
  explicit Scratch(size_t bytes) : memory_(bytes == 0 ? nullptr : allocate(bytes), {bytes}) {}

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  struct Release {
    size_t bytes;
    void operator()(void* memory) const { deallocate(memory, bytes); }
  };
  std::unique_ptr<void, Release> memory_;
};

}  // namespace weft

#include "base/memory/allocator.h"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"
#include "base/memory/heap.h"
#include "base/memory/pages.h"
#include "base/memory/poison.h"

namespace weft {
namespace {

constexpr size_t kCacheLine = 64;

// From this size on, threads share the work on an array. Reused whole, each part of a block stays
// with the core that wrote it last, whereas malloc would cut it up anew.
constexpr size_t kLargeBlock = size_t{32} << 10;

void* allocateLarge(size_t bytes) {
  std::byte* base = heap::take(bytes);
  if (base == nullptr) return nullptr;

  // Arrays that start at the same place in a page compete for the same sets of the L1 cache.
  static std::atomic<size_t> turn = 0;
  std::byte* memory = base + turn.fetch_add(9 * kCacheLine, std::memory_order_relaxed) % kPage;
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return memory;
}

/// Aligns by hand, with malloc's pointer stored just before: aligned_alloc is several times slower.
void* allocateSmall(size_t bytes) {
  auto* base = static_cast<std::byte*>(std::malloc(bytes + kCacheLine));
  if (base == nullptr) return nullptr;
  std::byte* memory = base + (kCacheLine - reinterpret_cast<uintptr_t>(base) % kCacheLine);
  std::memcpy(memory - sizeof base, &base, sizeof base);
  return memory;
}

}  // namespace

void* allocate(size_t bytes) {
  const auto attempt = bytes < kLargeBlock ? allocateSmall : allocateLarge;
  if (void* memory = attempt(bytes)) return memory;
  heap::release();
  if (void* memory = attempt(bytes)) return memory;
  fail("out of memory", "{} bytes could not be allocated", bytes);
}

void deallocate(void* memory, size_t bytes) noexcept {
  auto* start = static_cast<std::byte*>(memory);
  if (bytes < kLargeBlock) {
    void* base = nullptr;
    std::memcpy(&base, start - sizeof base, sizeof base);
    std::free(base);
  } else {
    heap::keep(start - reinterpret_cast<uintptr_t>(start) % kPage, bytes);
  }
}

int64_t cachedBytes() { return static_cast<int64_t>(heap::cachedBytes()); }

}  // namespace weft

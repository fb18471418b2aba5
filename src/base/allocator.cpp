#include "base/allocator.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/fail.h"
#include "base/pages.h"
#include "base/shape.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

namespace weft {
namespace {

constexpr size_t kCacheLine = 64;

// From this size on, threads share the work on an array. Reused whole, each part of a block stays
// with the core that wrote it last, whereas malloc would cut it up anew.
constexpr size_t kLargeBlock = size_t{32} << 10;
constexpr size_t kMaxCachedBytes = size_t{sizeof(void*) == 8 ? 1024 : 128} << 20;
constexpr size_t kMaxCachedBlocks = 128;

/// Freed blocks, oldest first.
class Cache {
 public:
  Cache() {
    // A child of fork must not inherit the lock from a thread that it doesn't have.
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().mutex_.unlock(); });
  }

  static Cache& instance() {
    static auto* cache = new Cache;  // Never destroyed: static tensors may outlive it.
    return *cache;
  }

  /// The most recently freed block of this size, which is the likeliest to be in a CPU cache, or
  /// else a fresh one. Null if there is no memory.
  std::byte* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes == bytes) return remove(i).base;
    }
    return pages_.take(bytes);
  }

  void keep(Block block) {
    const std::lock_guard lock(mutex_);
    if (block.bytes > kMaxCachedBytes) return pages_.giveBack(block);
    while (count_ == kMaxCachedBlocks || bytes_ + block.bytes > kMaxCachedBytes) {
      pages_.giveBack(remove(0));
    }
    ASAN_POISON_MEMORY_REGION(block.base, block.bytes);
    blocks_[count_++] = block;
    bytes_ += block.bytes;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    while (count_ > 0) pages_.giveBack(remove(0));
  }

  size_t bytes() const { return bytes_; }

 private:
  Block remove(size_t index) {
    const Block block = blocks_[index];
    std::shift_left(blocks_.begin() + index, blocks_.begin() + count_--, 1);
    bytes_ -= block.bytes;
    return block;
  }

  std::mutex mutex_;
  Pages pages_;
  std::array<Block, kMaxCachedBlocks> blocks_{};
  size_t count_ = 0;
  std::atomic<size_t> bytes_ = 0;
};

/// Rounds up by at most an eighth, so that similar sizes share blocks.
size_t sizeClass(size_t bytes) {
  const auto step = static_cast<int64_t>(std::bit_floor(bytes) / 8);
  return roundUp(roundUp(static_cast<int64_t>(bytes), step) + kPage, Pages::kUnit);
}

void* allocateLarge(size_t bytes) {
  const size_t blockBytes = sizeClass(bytes);
  std::byte* base = Cache::instance().take(blockBytes);
  if (base == nullptr) return nullptr;

  // Arrays that start at the same place in a page compete for the same sets of the L1 cache.
  static std::atomic<size_t> turn = 0;
  std::byte* memory = base + turn.fetch_add(9 * kCacheLine, std::memory_order_relaxed) % kPage;
  ASAN_POISON_MEMORY_REGION(base, blockBytes);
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
  Cache::instance().clear();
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
    Cache::instance().keep({start - reinterpret_cast<uintptr_t>(start) % kPage, sizeClass(bytes)});
  }
}

int64_t cachedBytes() { return static_cast<int64_t>(Cache::instance().bytes()); }

}  // namespace weft

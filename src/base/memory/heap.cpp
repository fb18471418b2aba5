#include "base/memory/heap.h"

#include <pthread.h>

#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/memory/block_cache.h"
#include "base/memory/spare_memory.h"
#include "base/memory/ticker.h"

namespace weft::heap {
namespace {

constexpr int kTicksUntilIdle = 2;
constexpr int kTicksOfAnAge = 4;

/// Asking the system what is free takes about as long as faulting in a huge page.
constexpr uint64_t kFreshBytesBetweenChecks = uint64_t{16} << 20;

class Heap {
 public:
  static Heap& instance() {
    static auto* heap = new Heap;  // Never destroyed: static tensors may outlive it.
    return *heap;
  }

  std::byte* take(size_t size) {
    const std::lock_guard lock(mutex_);
    quietTicks_ = 0;
    std::byte* base = cacheFor(size).take(size);
    if (freshBytes() >= nextCheck_) fitSystem(size);
    return base;
  }

  void keep(std::byte* base, size_t size) {
    const std::lock_guard lock(mutex_);
    quietTicks_ = 0;
    cacheFor(size).keep(base, size);
    if (kCanMapPages) ticker_.wake();
  }

  void release() {
    const std::lock_guard lock(mutex_);
    clear();
  }

  size_t cachedBytes() {
    const std::lock_guard lock(mutex_);
    return small_.bytes() + huge_.bytes();
  }

 private:
  Heap() {
    // A child of fork must not inherit the lock from a thread that it doesn't have.
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().startAfterFork(); });
    // This runs at a `dlclose` too, after which the thread would have no code to run.
    std::atexit([] { instance().ticker_.stop(); });
  }

  /// The child has no ticker's thread, and would only copy the cached pages that it wrote to.
  void startAfterFork() {
    std::construct_at(&ticker_, mutex_, onTick);
    huge_.clear();
    mutex_.unlock();
  }

  BlockCache& cacheFor(size_t size) { return kCanMapPages && size >= kHugePage ? huge_ : small_; }

  uint64_t freshBytes() const { return small_.freshBytes() + huge_.freshBytes(); }

  void fitSystem(size_t untouched = 0) {
    const size_t room = roomForCache(small_.bytes() + huge_.bytes(), untouched);
    small_.setLimit(room);
    huge_.setLimit(room - small_.bytes());
    nextCheck_ = freshBytes() + kFreshBytesBetweenChecks;
  }

  void clear() {
    small_.clear();
    huge_.clear();
    arena_.trim();
    nextCheck_ = 0;
  }

  static bool onTick() { return instance().tick(); }

  /// False once there is nothing left to give back.
  bool tick() {
    if (++quietTicks_ > kTicksUntilIdle) {
      clear();
      return false;
    }
    if (++ticks_ % kTicksOfAnAge == 0) {
      small_.age();
      huge_.age();
    }
    fitSystem();
    return true;
  }

  std::mutex mutex_;
  ArenaPages arena_;
  MappedPages mapped_;
  BlockCache small_{arena_, 128};
  BlockCache huge_{mapped_, 512};
  Ticker ticker_{mutex_, onTick};
  uint64_t nextCheck_ = 0;
  int64_t ticks_ = 0;
  int quietTicks_ = 0;
};

}  // namespace

std::byte* take(size_t size) { return Heap::instance().take(size); }
void keep(std::byte* base, size_t size) noexcept { Heap::instance().keep(base, size); }
void release() { Heap::instance().release(); }
size_t cachedBytes() { return Heap::instance().cachedBytes(); }

}  // namespace weft::heap

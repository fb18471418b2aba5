#include "base/memory/thread_scratch.h"

#include <cstdlib>

#include "base/memory/allocator.h"
#include "base/memory/poison.h"
#include "base/threads/per_thread.h"

namespace weft {

struct ScratchStack {
  static constexpr size_t kBytes = size_t{256} << 10;  // Only the pages that are used count.
  static constexpr size_t kAlignment = 64;

  /// With a gap, so that AddressSanitizer sees an overrun.
  static size_t stepFor(size_t bytes) { return (bytes / kAlignment + 1) * kAlignment; }

  ScratchStack() {
    if (base != nullptr) ASAN_POISON_MEMORY_REGION(base, kBytes);
  }
  ScratchStack(const ScratchStack&) = delete;
  ScratchStack& operator=(const ScratchStack&) = delete;
  ~ScratchStack() { std::free(base); }

  std::byte* const base = static_cast<std::byte*>(std::aligned_alloc(kAlignment, kBytes));
  size_t used = base != nullptr ? 0 : kBytes;
};

ThreadScratch::ThreadScratch(size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  auto* stack = ofThisThread<ScratchStack>();
  if (stack == nullptr || bytes >= ScratchStack::kBytes - stack->used) {
    memory_ = allocate(bytes);
    return;
  }
  stack_ = stack;
  memory_ = stack->base + stack->used;
  stack->used += ScratchStack::stepFor(bytes);
  ASAN_UNPOISON_MEMORY_REGION(memory_, bytes);
}

ThreadScratch::~ThreadScratch() {
  if (stack_ != nullptr) {
    ASAN_POISON_MEMORY_REGION(memory_, bytes_);
    stack_->used -= ScratchStack::stepFor(bytes_);
  } else if (memory_ != nullptr) {
    deallocate(memory_, bytes_);
  }
}

}  // namespace weft

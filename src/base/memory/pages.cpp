#include "base/memory/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace weft {

std::byte* MappedPages::take(size_t bytes) {
  void* mapped =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  std::byte* base = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(base + bytes, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(base, bytes, MADV_HUGEPAGE);
#endif
  return base;
}

void MappedPages::giveBack(Block block) { munmap(block.base, block.bytes); }

std::byte* ArenaPages::take(size_t bytes) {
  if (kCanMapPages && arena_ == nullptr) arena_ = system_.take(kArenaBytes);
  const size_t units = bytes / kUnit;
  const auto gap = std::search_n(isTaken_.begin(), isTaken_.end(), units, false);
  if (arena_ == nullptr || gap == isTaken_.end()) {
    return static_cast<std::byte*>(std::aligned_alloc(kPage, bytes));
  }
  std::fill_n(gap, units, true);
  return arena_ + (gap - isTaken_.begin()) * kUnit;
}

void ArenaPages::giveBack(Block block) {
  const size_t offset =
      reinterpret_cast<uintptr_t>(block.base) - reinterpret_cast<uintptr_t>(arena_);
  if (arena_ != nullptr && offset < kArenaBytes) {
    std::fill_n(&isTaken_[offset / kUnit], block.bytes / kUnit, false);
  } else {
    std::free(block.base);
  }
}

void ArenaPages::trim() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  if (arena_ == nullptr) return;
  if (std::ranges::count(isTaken_, true) == 0) {
    return system_.giveBack({std::exchange(arena_, nullptr), kArenaBytes});
  }
  // A huge page that holds a live block stays whole, since the block would be slower without it.
  for (size_t offset = 0; offset < kArenaBytes; offset += kHugePage) {
    const auto units = std::span(isTaken_).subspan(offset / kUnit, kHugePage / kUnit);
    if (std::ranges::count(units, true) == 0) madvise(arena_ + offset, kHugePage, MADV_DONTNEED);
  }
}

}  // namespace weft

#include "base/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace weft {
namespace {

#if defined(MADV_HUGEPAGE) && !defined(__EMSCRIPTEN__)
constexpr bool kHasHugePages = true;
void askForHugePages(void* base, size_t bytes) { madvise(base, bytes, MADV_HUGEPAGE); }
#else
constexpr bool kHasHugePages = false;
void askForHugePages(void* /*base*/, size_t /*bytes*/) {}
#endif

std::byte* freshPages(size_t bytes) {
  const bool isHuge = kHasHugePages && bytes >= kHugePage;
  void* base = nullptr;
  if (posix_memalign(&base, isHuge ? kHugePage : kPage, bytes) != 0) return nullptr;
  if (isHuge) askForHugePages(base, bytes / kHugePage * kHugePage);
  return static_cast<std::byte*>(base);
}

}  // namespace

std::byte* Pages::take(size_t bytes) {
  if (!kHasHugePages || bytes >= kHugePage) return freshPages(bytes);
  if (arena_ == nullptr) arena_ = freshPages(kArenaBytes);
  const size_t units = bytes / kUnit;
  const auto gap = std::search_n(isTaken_.begin(), isTaken_.end(), units, false);
  if (arena_ == nullptr || gap == isTaken_.end()) return freshPages(bytes);
  std::fill_n(gap, units, true);
  return arena_ + (gap - isTaken_.begin()) * kUnit;
}

void Pages::giveBack(Block block) {
  const size_t offset =
      reinterpret_cast<uintptr_t>(block.base) - reinterpret_cast<uintptr_t>(arena_);
  if (arena_ == nullptr || offset >= kArenaBytes) return std::free(block.base);
  std::fill_n(&isTaken_[offset / kUnit], block.bytes / kUnit, false);
}

}  // namespace weft

#include "base/memory/block_cache.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/memory/poison.h"
#include "base/shape.h"

namespace weft {

BlockCache::BlockCache(Pages& pages, size_t maxBlocks) : pages_(pages) {
  blocks_.reserve(maxBlocks);
}

/// Rounds up by at most an eighth, so that similar sizes share blocks.
size_t BlockCache::sizeClass(size_t size) const {
  const auto step = static_cast<int64_t>(std::bit_floor(size) / 8);
  return roundUp(roundUp(static_cast<int64_t>(size), step) + kPage,
                 static_cast<int64_t>(pages_.unit()));
}

std::byte* BlockCache::take(size_t size) {
  const size_t bytes = sizeClass(size);
  budget_.noteTaken(bytes);
  if (std::byte* base = takeExact(bytes)) return base;
  if (bytes_ > budget_.bytes()) {
    if (std::byte* base = takePart(bytes)) return base;
    budget_.noteMiss(size);
    fitBudget();
  }
  std::byte* base = pages_.take(bytes);
  if (base == nullptr) {
    budget_.noteFreed(bytes);
    budget_.reset();  // That peak never came about.
    return nullptr;
  }
  freshBytes_ += bytes;
  ASAN_POISON_MEMORY_REGION(base, bytes);
  return base;
}

void BlockCache::keep(std::byte* base, size_t size) {
  const size_t bytes = sizeClass(size);
  budget_.noteFreed(bytes);
  ASAN_POISON_MEMORY_REGION(base, bytes);
  if (blocks_.size() == blocks_.capacity()) evictOldest();
  // A block that could never stay goes first, and spares the others.
  blocks_.insert(bytes > limit_ ? blocks_.begin() : blocks_.end(), {base, bytes});
  bytes_ += bytes;
  fitBudget();
}

void BlockCache::setLimit(size_t bytes) {
  limit_ = bytes;
  fitBudget();
}

void BlockCache::age() {
  budget_.age();
  fitBudget();
}

void BlockCache::clear() {
  while (!blocks_.empty()) evictOldest();
  budget_.reset();
}

/// The most recently freed is the likeliest to be in a CPU's cache.
std::byte* BlockCache::takeExact(size_t bytes) {
  const auto found = std::ranges::find(blocks_.rbegin(), blocks_.rend(), bytes, &Block::bytes);
  if (found == blocks_.rend()) return nullptr;
  std::byte* base = found->base;
  blocks_.erase(std::next(found).base());
  bytes_ -= bytes;
  return base;
}

/// The start of the smallest block that is large enough.
std::byte* BlockCache::takePart(size_t bytes) {
  if (!pages_.isDivisible()) return nullptr;
  joinNeighbours();
  const auto best = std::ranges::min_element(blocks_, {}, [&](const Block& block) {
    return block.bytes < bytes ? SIZE_MAX : block.bytes;
  });
  if (best == blocks_.end() || best->bytes < bytes) return nullptr;
  std::byte* base = best->base;
  *best = {base + bytes, best->bytes - bytes};
  if (best->bytes == 0) blocks_.erase(best);
  bytes_ -= bytes;
  return base;
}

/// It leaves the blocks from the smallest up, so that the most useful are the last to go.
void BlockCache::joinNeighbours() {
  std::ranges::sort(blocks_, std::less<>{}, &Block::base);
  for (size_t i = blocks_.size(); i-- > 1;) {
    Block& before = blocks_[i - 1];
    if (before.base + before.bytes == blocks_[i].base) {
      before.bytes += std::exchange(blocks_[i].bytes, 0);
    }
  }
  std::erase_if(blocks_, [](const Block& block) { return block.bytes == 0; });
  std::ranges::sort(blocks_, {}, &Block::bytes);
}

void BlockCache::evictOldest() {
  const Block block = blocks_.front();
  blocks_.erase(blocks_.begin());
  bytes_ -= block.bytes;
  ASAN_UNPOISON_MEMORY_REGION(block.base, block.bytes);
  pages_.giveBack(block);
}

void BlockCache::fitBudget() {
  while (bytes_ > std::min(limit_, budget_.bytes())) evictOldest();
}

}  // namespace weft

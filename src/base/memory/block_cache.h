// Freed blocks that are kept for reuse.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory/cache_budget.h"
#include "base/memory/pages.h"

namespace weft {

/// A request gets a block of its own size class if there is one, and else a fresh one. If that
/// would pass the budget, it gets part of a larger block, or the oldest blocks make way for it.
/// Only one thread at a time may call this class.
class BlockCache {
 public:
  BlockCache(Pages& pages, size_t maxBlocks);

  /// A block for `size` bytes and a page more, or null if there is no memory.
  std::byte* take(size_t size);

  /// Takes back what `take` gave for the same size.
  void keep(std::byte* base, size_t size);

  /// From now on it keeps no more than this, whatever the budget.
  void setLimit(size_t bytes);

  /// Lets go of what only an earlier peak of use called for.
  void age();

  void clear();

  size_t bytes() const { return bytes_; }

  /// All that it has ever taken from its source.
  uint64_t freshBytes() const { return freshBytes_; }

 private:
  size_t sizeClass(size_t size) const;
  std::byte* takeExact(size_t bytes);
  std::byte* takePart(size_t bytes);
  void joinNeighbours();
  void evictOldest();
  void fitBudget();

  Pages& pages_;
  CacheBudget budget_;
  std::vector<Block> blocks_;  ///< Oldest first. It never grows past its first capacity.
  size_t bytes_ = 0;
  size_t limit_ = SIZE_MAX;
  uint64_t freshBytes_ = 0;
};

}  // namespace weft

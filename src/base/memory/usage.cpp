#include "base/memory/usage.h"

#include <algorithm>
#include <array>

#include "base/threads/per_thread.h"

namespace weft {
namespace {

/// A thread that ends leaves its counts, and the next one to claim its tally goes on from them.
constinit std::array<detail::Tally, 128> tallies;

/// For threads that have found no tally free, or have given theirs up.
constinit detail::Tally commonTally;

struct TallyClaim {
  TallyClaim() {
    for (detail::Tally& tally : tallies) {
      if (tally.isClaimed.exchange(true, std::memory_order_acquire)) continue;
      detail::ownTally = &tally;
      return;
    }
  }
  TallyClaim(const TallyClaim&) = delete;
  TallyClaim& operator=(const TallyClaim&) = delete;
  ~TallyClaim() {
    if (detail::ownTally == nullptr) return;
    detail::ownTally->isClaimed.store(false, std::memory_order_release);
    detail::ownTally = nullptr;
  }
};

}  // namespace

void detail::countWithNoTally(Usage change) {
  commonTally.nodes += change.nodes;
  commonTally.hostBytes += change.hostBytes;
  ofThisThread<TallyClaim>();
}

Usage totalUsage() {
  Usage total{commonTally.nodes, commonTally.hostBytes};
  for (const detail::Tally& tally : tallies) {
    total.nodes += tally.nodes.load(std::memory_order_relaxed);
    total.hostBytes += tally.hostBytes.load(std::memory_order_relaxed);
  }
  // One thread's tally may be read before it takes something, and another's after it frees that.
  return {std::max<int64_t>(total.nodes, 0), std::max<int64_t>(total.hostBytes, 0)};
}

}  // namespace weft

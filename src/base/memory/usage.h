// How much is in use. Each thread keeps its own tally, since atomic additions to a common one would
// be a third of a small op's time, and far more where threads contend for it.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft {

struct Usage {
  int64_t nodes = 0;      ///< The values behind tensors.
  int64_t hostBytes = 0;  ///< In buffers in main memory, but for views.
};

namespace detail {

/// What its threads have taken, less what they have freed, which others may have taken.
struct alignas(64) Tally {
  std::atomic<int64_t> nodes = 0;
  std::atomic<int64_t> hostBytes = 0;
  std::atomic<bool> isClaimed = false;
};

inline constinit thread_local Tally* ownTally = nullptr;

[[gnu::cold]] void countWithNoTally(Usage change);

}  // namespace detail

inline void countUse(Usage change) {
  detail::Tally* tally = detail::ownTally;
  if (tally == nullptr) return detail::countWithNoTally(change);
  const auto add = [](std::atomic<int64_t>& count, int64_t more) {
    count.store(count.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
  };
  add(tally->nodes, change.nodes);
  add(tally->hostBytes, change.hostBytes);
}

/// The total over all threads. It is exact but for what they take or free meanwhile.
Usage totalUsage();

}  // namespace weft

#include "base/memory/cache_budget.h"

#include <algorithm>

namespace weft {
namespace {

/// Enough for small work to keep a block of each of its sizes.
constexpr size_t kLeastBudget = size_t{4} << 20;

/// As a multiple of the peak.
constexpr size_t kMostEarned = 4;

}  // namespace

void CacheBudget::noteTaken(size_t bytes) {
  inUse_ += bytes;
  recentPeak_ = std::max(recentPeak_, inUse_);
  peak_ = std::max(peak_, inUse_);
}

void CacheBudget::noteMiss(size_t size) {
  const Miss miss{size, inUse_};
  if (std::ranges::find(misses_, miss) == misses_.end()) {
    misses_[missCount_++ % misses_.size()] = miss;
  } else {
    // By degrees, so that a chance repeat counts for little.
    earned_ = std::min(earned_ + size / 2, kMostEarned * peak_);
  }
}

size_t CacheBudget::bytes() const { return peak_ - inUse_ + peak_ / 8 + kLeastBudget + earned_; }

void CacheBudget::age() {
  peak_ = std::exchange(recentPeak_, inUse_);
  earned_ = std::min(earned_ - earned_ / 8, kMostEarned * peak_);
}

void CacheBudget::reset() {
  peak_ = recentPeak_ = inUse_;
  earned_ = 0;
  misses_ = {};
}

}  // namespace weft

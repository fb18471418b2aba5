// How much a cache of freed memory may keep, judged by the work that it serves.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

namespace weft {

/// What is in use and what is cached may together pass the recent peak of use by only a little, so
/// that work of ever new sizes doesn't pile up memory. A loop that needs more earns it, by missing
/// the cache in just the same way again.
class CacheBudget {
 public:
  void noteTaken(size_t bytes);
  void noteFreed(size_t bytes) { inUse_ -= bytes; }

  /// Call it, after `noteTaken`, if nothing in the cache could serve a request. `size` is the size
  /// that was asked for, before any rounding.
  void noteMiss(size_t size);

  /// The bytes that may be cached.
  size_t bytes() const;

  /// Forgets the peaks before the last call of this, and a little of what loops have earned.
  void age();

  /// Forgets all but what is in use.
  void reset();

 private:
  /// A request's size, and the bytes in use at the time.
  using Miss = std::pair<size_t, size_t>;

  size_t inUse_ = 0;
  size_t peak_ = 0;
  size_t recentPeak_ = 0;
  size_t earned_ = 0;
  std::array<Miss, 256> misses_{};  ///< A ring of the latest.
  size_t missCount_ = 0;
};

}  // namespace weft

// Compiled once for each SIMD target. Vectors of channels stay in registers through their patch.
#include "backends/cpu/conv/window_reductions.h"

#include <limits>

#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conv/window_reductions.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

using ir::Numbering;

template <class T>
constexpr T kLowest =
    std::floating_point<T> ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest();

/// Calls `body(group, c)` for all of a pixel. The group has a copy of `start` for each of up to
/// four vectors of channels from `c` on, which thus share the walk over a patch.
template <class V, class Body>
HWY_INLINE void forChannelGroups(int64_t channels, V start, const Body& body) {
  int64_t c = 0;
  for (; channels - c > 3 * kLanes; c += 4 * kLanes)
    body(std::array{start, start, start, start}, c);
  if (channels - c > 2 * kLanes) return body(std::array{start, start, start}, c);
  if (channels - c > kLanes) return body(std::array{start, start}, c);
  if (channels - c > 0) body(std::array{start}, c);
}

/// A pixel's last vector spills into the next pixel, which is written later, but not past `end`.
template <class Group>
HWY_INLINE void storeGroup(const Group& group, Word* out, const Word* end) {
#pragma GCC unroll 4
  for (size_t i = 0; i + 1 < group.size(); ++i, out += kLanes) store(group[i], out);
  storeWithin(group.back(), out, end - out);
}

/// Sums the pixels at some offsets from `first`. Backward, each is divided first.
template <bool Backward>
struct SourceSum {
  static constexpr size_t kLongestRun = 9;

  template <class Group>
  HWY_INLINE Group of(std::span<const int64_t> offsets, Group sums) const {
    if (offsets.size() > kLongestRun) return ofHalves(*this, offsets, sums);
    for (const int64_t offset : offsets) {
      const Floats share = splat(Backward ? 1 / divisors[offset] : 1.F);
#pragma GCC unroll 4
      for (size_t i = 0; i < sums.size(); ++i) {
        const Floats term = load<float>(first + offset * channels + i * kLanes);
        sums[i] = sums[i] + (Backward ? term * share : term);
      }
    }
    return sums;
  }

  /// Halving a long list keeps the error small.
  template <class Group>
  static HWY_NOINLINE Group ofHalves(SourceSum sum, std::span<const int64_t> offsets, Group zeros) {
    Group sums = sum.of(offsets.first(offsets.size() / 2), zeros);
    const Group others = sum.of(offsets.subspan(offsets.size() / 2), zeros);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + others[i];
    return sums;
  }

  const Word* first;
  int64_t channels;
  const float* divisors;
};

template <bool Backward>
HWY_FLATTEN void sumRange(const Patches& patches, std::span<const float> divisors, const Word* in,
                          Word* out, int64_t begin, int64_t end) {
  const int64_t channels = patches.channels();
  Patches::Cursor cursor(patches, begin);
  size_t pixel = Backward ? 0 : begin % divisors.size();
  for (int64_t target = begin; target < end; ++target) {
    const Patch& patch = cursor.next();
    const Word* first = in + (patch.image + patch.first) * channels;
    const float* divisor = divisors.data() + (Backward ? patch.first : pixel);
    forChannelGroups(channels, splat(0.F), [&](auto sums, int64_t c) HWY_ATTR {
      sums = SourceSum<Backward>{first + c, channels, divisor}.of(patch.sources, sums);
      if constexpr (!Backward) {
#pragma GCC unroll 4
        for (Floats& sum : sums) sum = sum / splat(*divisor);
      }
      storeGroup(sums, out + target * channels + c, out + end * channels);
    });
    if (++pixel == divisors.size()) pixel = 0;
  }
}

/// The larger of the two, unless `value` is NaN.
HWY_INLINE Floats raised(Floats best, Floats value) { return atLeast(best, value); }
HWY_INLINE Ints raised(Ints best, Ints value) { return larger(best, value); }

/// Where `value` doesn't take the place of `best`: it is smaller, or NaN.
HWY_INLINE auto losing(Floats value, Floats best) { return hn::Not(hn::Ge(value, best)); }
HWY_INLINE auto losing(Ints value, Ints best) { return hn::Lt(value, best); }

/// Raises a group to the maxima of the pixels at `offsets` from `first`.
template <class Group>
HWY_INLINE void raiseGroup(Group& best, std::span<const int64_t> offsets, const Word* first,
                           int64_t channels) {
  using T = hn::TFromV<typename Group::value_type>;
  for (const int64_t offset : offsets) {
#pragma GCC unroll 4
    for (size_t i = 0; i < best.size(); ++i) {
      best[i] = raised(best[i], load<T>(first + offset * channels + i * kLanes));
    }
  }
}

/// The search for maxima alone.
template <class T>
HWY_FLATTEN void maxRange(const Patches& patches, const MaxSearch& search, int64_t begin,
                          int64_t end) {
  const int64_t channels = patches.channels();
  const Word* const x = search.x;
  Word* const out = search.maxima;
  Patches::Cursor cursor(patches, begin);
  for (int64_t target = begin; target < end; ++target) {
    const Patch& patch = cursor.next();
    const Word* first = x + (patch.image + patch.first) * channels;
    forChannelGroups(channels, splat(kLowest<T>), [&](auto best, int64_t c) HWY_ATTR {
      raiseGroup(best, patch.sources, first + c, channels);
      storeGroup(best, out + target * channels + c, out + end * channels);
    });
  }
}

/// Sources come last to first, so a later candidate wins a tie.
template <class T, bool Filtered, bool Numbered>
void searchRange(const Patches& patches, const MaxSearch& search, int64_t begin, int64_t end) {
  const auto [x, filter, numbering, maxima, indexes] = search;
  const int64_t channels = patches.channels();
  const bool isInFilter = numbering == Numbering::inFilter;
  Patches::Cursor cursor(patches, begin);
  for (int64_t target = begin; target < end; ++target) {
    const Patch& patch = cursor.next();
    const int64_t* places = isInFilter ? patch.taps.data() : patch.sources.data();
    const int64_t firstPlace =
        isInFilter ? patch.firstTap
                   : patch.first + (numbering == Numbering::inBatch ? patch.image : 0);
    for (int64_t c = 0; c < channels; c += kLanes) {
      const Word* first = x + (patch.image + patch.first) * channels + c;
      Vec<T> best = splat(kLowest<T>);
      Ints found = splat(-1);
      for (size_t i = 0; i < patch.sources.size(); ++i) {
        Vec<T> value = load<T>(first + patch.sources[i] * channels);
        if constexpr (Filtered) {
          value = value + load<T>(filter + (patch.firstTap + patch.taps[i]) * channels + c);
        }
        if constexpr (Numbered) {
          auto loses = losing(value, best);
          // With a filter, a NaN beats every number.
          if constexpr (Filtered && std::floating_point<T>)
            loses = hn::AndNot(hn::IsNaN(value), loses);
          const auto index = static_cast<int32_t>((firstPlace + places[i]) * channels + c);
          found = hn::IfThenElse(hn::RebindMask(di, loses), found, splat(index));
        }
        best = Filtered ? larger(best, value) : raised(best, value);
      }
      storeWithin(best, maxima + target * channels + c, channels - c);
      if constexpr (Numbered) {
        found = hn::IfThenElse(hn::Lt(found, splat(0)), found, found + hn::Iota(di, 0));
        storeWithin(found, indexes + target * channels + c, channels - c);
      }
    }
  }
}

template <class T>
auto searchFor(const MaxSearch& search) {
  const bool isNumbered = search.numbering != Numbering::none;
  if (search.filter != nullptr) {
    return isNumbered ? searchRange<T, true, true> : searchRange<T, true, false>;
  }
  return isNumbered ? searchRange<T, false, true> : maxRange<T>;
}

/// Adds to no more than `room` floats, and reads no more: the next may be another thread's.
HWY_INLINE void addWithin(Floats v, Word* to, int64_t room) {
  storeWithin(loadWithin(reinterpret_cast<const float*>(to), room) + v, to, room);
}

}  // namespace

void sumTargets(const Patches& patches, bool isBackward, std::span<const float> divisors,
                const Word* in, Word* out, int64_t begin, int64_t end) {
  (isBackward ? sumRange<true> : sumRange<false>)(patches, divisors, in, out, begin, end);
}

void searchTargets(const Patches& patches, bool isFloat, const MaxSearch& search, int64_t begin,
                   int64_t end) {
  (isFloat ? searchFor<float>(search) : searchFor<int32_t>(search))(patches, search, begin, end);
}

/// Writes only the `owned` elements of dx.
HWY_FLATTEN void spreadTargets(const Patches& patches, const MaxSpread& job, ir::IndexRange targets,
                               ir::IndexRange owned) {
  const MaxSpread arrays = job;
  const int64_t channels = patches.channels();
  Patches::Cursor cursor(patches, targets.begin);
  for (int64_t target = targets.begin; target < targets.end; ++target) {
    const Patch& patch = cursor.next();
    const std::span<const int64_t> sources = patch.sources;
    forChannelGroups(channels, splat(kLowest<float>), [&](auto best, int64_t c) HWY_ATTR {
      const int64_t first = (patch.image + patch.first) * channels + c;
      raiseGroup(best, sources, arrays.x + first, channels);
      // The first of the maxima takes the gradient, and leaves zero for the rest.
      auto left = best;
#pragma GCC unroll 4
      for (size_t i = 0; i < best.size(); ++i) {
        left[i] = load<float>(arrays.dy + target * channels + c + i * kLanes);
      }
      constexpr int64_t kVectors = std::tuple_size_v<decltype(best)>;
      for (size_t source = sources.size(); source-- > 0;) {
        const int64_t at = first + sources[source] * channels;
        const bool isOwned = at >= owned.begin && at < owned.end;
#pragma GCC unroll 4
        for (int64_t i = 0; i < kVectors; ++i) {
          const auto wins = hn::Eq(load<float>(arrays.x + at + i * kLanes), best[i]);
          const int64_t room = i + 1 < kVectors ? kLanes : channels - c - i * kLanes;
          const Floats share = hn::IfThenElseZero(wins, left[i]);
          if (isOwned) addWithin(share, arrays.dx + at + i * kLanes, room);
          left[i] = hn::IfThenZeroElse(wins, left[i]);
        }
      }
    });
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(sumTargets);
HWY_EXPORT(searchTargets);
HWY_EXPORT(spreadTargets);

namespace {

template <class Body>
void shareTargets(const Patches& patches, const Body& body) {
  parallelFor(patches.targets(), patches.channels() * patches.largest(), body);
}

}  // namespace

void sumPatches(const Patches& patches, Patches::Direction direction,
                std::span<const float> divisors, const HostBuffer& sources, HostBuffer& targets) {
  shareTargets(patches, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(sumTargets)
    (patches, direction == Patches::Direction::backward, divisors,
     static_cast<const Word*>(sources.bytes()), static_cast<Word*>(targets.bytes()), begin, end);
  });
}

void searchPatches(const Patches& patches, bool isFloat, const MaxSearch& search) {
  shareTargets(patches, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(searchTargets)(patches, isFloat, search, begin, end);
  });
}

// A task owns a band of dx, and visits in order every window that reaches it. So no two threads
// write to one place, and no sum depends on where the bands are cut.
void scatterToMaxima(const ir::Window& window, const Patches& patches, const MaxSpread& job) {
  const ir::WindowAxis& axis = window.axes[3 - window.rank];
  const int64_t rows = window.batch * axis.input;
  const int64_t rowTargets = patches.targets() / (window.batch * axis.output);
  // The first row of outputs whose windows start at most `most` before a row of the input.
  const auto firstOutput = [&](int64_t row, int64_t most) {
    const int64_t distance = std::max<int64_t>(row % axis.input + axis.before - most, 0);
    return row / axis.input * axis.output + std::min(ceilDiv(distance, axis.stride), axis.output);
  };
  const int64_t rowLength = patches.sourcesPerImage() / axis.input * window.channels;
  const int64_t reach = (axis.size - 1) * axis.dilation;
  // A band is at least as high as a window, or many would have to visit each.
  const int64_t band = std::min(reach + 1, axis.input);
  parallelFor(ceilDiv(rows, band), band * rowLength, [&](int64_t firstBand, int64_t endBand) {
    const int64_t begin = firstBand * band;
    const int64_t end = std::min(rows, endBand * band);
    std::fill(job.dx + begin * rowLength, job.dx + end * rowLength, 0);
    const ir::IndexRange targets{firstOutput(begin, reach) * rowTargets,
                                 firstOutput(end - 1, -1) * rowTargets};
    if (targets.begin >= targets.end) return;
    HWY_DYNAMIC_DISPATCH(spreadTargets)
    (patches, job, targets, {begin * rowLength, end * rowLength});
  });
}

}  // namespace weft::cpu
#endif

// Compiled once for each SIMD target. A vector of channels stays in a register through its patch.
#include "cpu/patch_folds.h"

#include <limits>

#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/patch_folds.cpp"
#include <hwy/foreach_target.h>
//
#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

using kernel::Numbering;

/// The sum at `offsets` from `first`. A long list is halved, so that the error stays small.
template <bool Backward>
Floats sumOfSources(std::span<const int64_t> offsets, const Word* first, int64_t channels,
                    const float* divisors) {
  constexpr size_t kLongestRun = 9;
  if (offsets.size() > kLongestRun) {
    const size_t half = offsets.size() / 2;
    return sumOfSources<Backward>(offsets.first(half), first, channels, divisors) +
           sumOfSources<Backward>(offsets.subspan(half), first, channels, divisors);
  }
  Floats sum = splat(0.F);
  for (const int64_t offset : offsets) {
    const Floats term = load<float>(first + offset * channels);
    sum = sum + (Backward ? term * splat(1 / divisors[offset]) : term);
  }
  return sum;
}

template <bool Backward>
void sumRange(const Patches& patches, std::span<const float> divisors, const Word* in, Word* out,
              int64_t begin, int64_t end) {
  const int64_t channels = patches.channels();
  Patches::Cursor cursor(patches, begin);
  size_t pixel = Backward ? 0 : begin % divisors.size();
  for (int64_t target = begin; target < end; ++target) {
    const Patch& patch = cursor.next();
    const Word* first = in + (patch.image + patch.first) * channels;
    const float* divisor = divisors.data() + (Backward ? patch.first : pixel);
    for (int64_t c = 0; c < channels; c += kLanes) {
      const Floats sum = sumOfSources<Backward>(patch.sources, first + c, channels, divisor);
      storeWithin(Backward ? sum : sum / splat(*divisor), out + target * channels + c,
                  channels - c);
    }
    if (++pixel == divisors.size()) pixel = 0;
  }
}

/// Sources come last to first, so a later candidate wins a tie.
template <class T, bool Filtered, bool Numbered>
void searchRange(const Patches& patches, const MaxSearch& search, int64_t begin, int64_t end) {
  constexpr bool kIsFloat = std::floating_point<T>;
  const auto [x, filter, numbering, maxima, indexes] = search;
  const int64_t channels = patches.channels();
  const Vec<T> lowest =
      splat(kIsFloat ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest());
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
      Vec<T> best = lowest;
      Ints found = splat(-1);
      for (size_t i = 0; i < patch.sources.size(); ++i) {
        Vec<T> value = load<T>(first + patch.sources[i] * channels);
        if constexpr (Filtered) {
          value = value + load<T>(filter + (patch.firstTap + patch.taps[i]) * channels + c);
        }
        if constexpr (Numbered) {
          auto loses = hn::Lt(value, best);
          if constexpr (kIsFloat) {
            // A NaN beats every number if there is a filter, and otherwise none.
            loses = Filtered ? hn::AndNot(hn::IsNaN(value), hn::Or(loses, hn::IsNaN(best)))
                             : hn::Or(loses, hn::IsNaN(value));
          }
          const auto index = static_cast<int32_t>((firstPlace + places[i]) * channels + c);
          found = hn::IfThenElse(hn::RebindMask(di, loses), found, splat(index));
        }
        if constexpr (kIsFloat && !Filtered) {
          best = atLeast(best, value);
        } else {
          best = larger(best, value);
        }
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
  return isNumbered ? searchRange<T, false, true> : searchRange<T, false, false>;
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

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(sumTargets);
HWY_EXPORT(searchTargets);

namespace {

template <class Body>
void shareTargets(const Patches& patches, const Body& body) {
  parallelFor(patches.targets(), patches.channels() * patches.largest(), body);
}

}  // namespace

void sumPatches(const kernel::Window& window, Patches::Direction direction,
                std::span<const float> divisors, const HostBuffer& sources, HostBuffer& targets) {
  const Patches patches(window, direction);
  shareTargets(patches, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(sumTargets)
    (patches, direction == Patches::Direction::backward, divisors,
     static_cast<const Word*>(sources.bytes()), static_cast<Word*>(targets.bytes()), begin, end);
  });
}

Arrays windowMaxima(const kernel::Window& window, const Shape& shape, const HostBuffer& x,
                    const HostBuffer* filter, kernel::Numbering numbering) {
  if (x.dtype() == DType::boolean) {
    HostBuffer wide(DType::int32, x.size());
    std::copy_n(x.data<bool>(), x.size(), wide.data<int32_t>());
    Arrays outputs = windowMaxima(window, shape, wide, filter, numbering);
    HostBuffer narrow(DType::boolean, shape.elements());
    std::ranges::transform(std::span(outputs[0].host().data<int32_t>(), narrow.size()),
                           narrow.data<bool>(), [](int32_t value) { return value > 0; });
    outputs[0] = {shape, std::move(narrow)};
    return outputs;
  }

  const bool isNumbered = numbering != kernel::Numbering::none;
  HostBuffer maxima(x.dtype(), shape.elements());
  HostBuffer indexes(DType::int32, isNumbered ? shape.elements() : 0);
  if (maxima.size() > 0) {
    const Patches patches(window, Patches::Direction::forward);
    const MaxSearch job{static_cast<const Word*>(x.bytes()),
                        static_cast<const Word*>(filter != nullptr ? filter->bytes() : nullptr),
                        numbering, static_cast<Word*>(maxima.bytes()), indexes.data<int32_t>()};
    shareTargets(patches, [&](int64_t begin, int64_t end) {
      HWY_DYNAMIC_DISPATCH(searchTargets)(patches, x.dtype() == DType::float32, job, begin, end);
    });
  }
  Arrays outputs;
  outputs.emplace_back(shape, std::move(maxima));
  if (isNumbered) outputs.emplace_back(shape, std::move(indexes));
  return outputs;
}

}  // namespace weft::cpu
#endif

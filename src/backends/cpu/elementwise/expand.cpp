// Widening, copying and repeating inputs into blocks, compiled once for each SIMD target.
#include "backends/cpu/elementwise/expand.h"

#include "base/dtype.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/elementwise/expand.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void widenAs(const void* elements, int64_t count, Word* out) {
  const T* in = static_cast<const T*>(elements);
  const int64_t whole = count - count % kLanes;
#pragma GCC unroll 4
  for (int64_t i = 0; i < whole; i += kLanes) store(loadNarrow(in + i), out + i);
  if (whole == count) return;
  std::array<T, kLanes> last{};
  std::copy(in + whole, in + count, last.begin());
  store(loadNarrow(last.data()), out + whole);
}

void widen(DType dtype, const void* in, int64_t count, Word* out) {
  withElementType<bool, uint8_t, int8_t, int16_t, uint16_t, Float16, BFloat16>(
      dtype, []<class T>(T) { return widenAs<T>; })(in, count, out);
}

HWY_INLINE void copy(const Word* in, int64_t count, Word* out) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i += kLanes) store(load<int32_t>(in + i), out + i);
}

/// How to fill a vector with repeats of runs that are no longer than one.
struct Pattern {
  std::array<int32_t, kLanes> lanes;  ///< Where each lane comes from.
  int32_t rows;                       ///< The runs whose repeats all fit, if any do.
  int32_t step;                       ///< The lanes that hold whole runs.
};

/// By the run's length and then its repeats, of which more than kLanes look the same.
constexpr auto kPatterns = [] {
  std::array<std::array<Pattern, kLanes + 2>, kLanes + 1> patterns{};
  for (int run = 1; run <= kLanes; ++run) {
    for (int times = 1; times <= kLanes + 1; ++times) {
      Pattern& pattern = patterns[run][times];
      for (int i = 0; i < kLanes; ++i) {
        pattern.lanes[i] = static_cast<int32_t>(i / (run * times) * run + i % run);
      }
      pattern.rows = kLanes / (run * times);
      pattern.step = kLanes / run * run;
    }
  }
  return patterns;
}();

// Stores overlap: each may run on into words that the next one writes.
void repeat(const Word* in, int64_t rows, int64_t run, int64_t times, Word* out) {
  const int64_t period = run * times;
  const Word* const end = in + rows * run;
  if (run > kLanes) {
    for (; in < end; in += run) {
      for (int64_t t = 0; t < times; ++t, out += run) copy(in, run, out);
    }
    return;
  }

  const Pattern& pattern = kPatterns[run][std::min(times, kLanes + 1)];
  const auto order = hn::SetTableIndices(di, pattern.lanes.data());
  const auto spread = [&](const Word* from) HWY_ATTR {
    return run == 1 && pattern.rows <= 1 ? splat(*from)
                                         : hn::TableLookupLanes(load<int32_t>(from), order);
  };
  if (const int64_t each = pattern.rows; each > 0) {
    for (; in < end; in += each * run, out += each * period) store(spread(in), out);
    return;
  }
  const int64_t step = pattern.step;
  for (; in < end; in += run, out += period) {
    const Ints copies = spread(in);
    int64_t i = 0;
    for (; i + 3 * step < period; i += 4 * step) {
      for (int u = 0; u < 4; ++u) store(copies, out + i + u * step);
    }
    for (; i < period; i += step) store(copies, out + i);
  }
}

}  // namespace

const ExpandTable* expanders() {
  static constexpr ExpandTable kTable{widen, copy, repeat};
  return &kTable;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(expanders);

const ExpandTable& expandTable() { return *HWY_DYNAMIC_DISPATCH(expanders)(); }

}  // namespace weft::cpu
#endif

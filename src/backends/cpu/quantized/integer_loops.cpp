#include "backends/cpu/quantized/integer_loops.h"

#include <cmath>

#include "backends/cpu/quantized/patch_cursor.h"
#include "base/memory/thread_scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/quantized/integer_loops.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

/// Writes whole vectors of T, so what follows must be written later.
template <class T>
struct TermWriter {
  static constexpr Tag<T> kTerms{};
  static constexpr hn::Rebind<uint8_t, Tag<T>> kBytes{};
  static constexpr int64_t kAtOnce = hn::MaxLanes(kTerms);

  HWY_INLINE void copy(const uint8_t* from, int64_t count, T* to) const {
    for (int64_t i = 0; i < count; i += kAtOnce) {
      const auto bytes = hn::Xor(hn::LoadU(kBytes, from + i), hn::Set(kBytes, flip));
      if constexpr (sizeof(T) == 1) {
        hn::StoreU(bytes, kTerms, to + i);
      } else {
        hn::StoreU(hn::PromoteTo(kTerms, bytes), kTerms, to + i);
      }
    }
  }

  HWY_INLINE void pad(int64_t count, T* to) const {
    for (int64_t i = 0; i < count; i += kAtOnce) {
      hn::StoreU(hn::Set(kTerms, static_cast<T>(zero ^ flip)), kTerms, to + i);
    }
  }

  uint8_t flip;
  uint8_t zero;
};

template <class T>
void gatherTerms(const ByteImages& images, ir::IndexRange patches, uint8_t flip, T* out,
                 int64_t pitch) {
  const TermWriter<T> writer{flip, images.zero};
  const ir::WindowAxis width = images.axes[2];
  const int64_t channels = images.channels;
  const int64_t pixelStep = images.pixelStep;
  const int64_t run = width.size * channels;
  const bool isDense = width.size == 1 || (width.dilation == 1 && channels == pixelStep);
  const int64_t lastDense = isDense ? width.input - width.size : -1;
  const ScratchArray<const uint8_t*> lines(images.axes[0].size * images.axes[1].size);
  PatchCursor cursor(images, patches.begin);
  for (int64_t left = patches.size(); left > 0; cursor.nextLine()) {
    auto next = lines.begin();
    for (int64_t d = 0; d < images.axes[0].size; ++d) {
      for (int64_t h = 0; h < images.axes[1].size; ++h) *next++ = cursor.line(d, h);
    }
    const int64_t count = std::min(left, cursor.leftInLine());
    left -= count;
    int64_t first = width.source(cursor.column(), 0);
    for (int64_t i = 0; i < count; ++i, first += width.stride, out += pitch) {
      T* to = out;
      for (const uint8_t* line : std::span<const uint8_t*>(lines)) {
        if (line == nullptr) {
          writer.pad(run, to);
        } else if (first >= 0 && first <= lastDense) {
          writer.copy(line + first * pixelStep, run, to);
        } else {
          for (int64_t tap = 0, w = first; tap < width.size; ++tap, w += width.dilation) {
            w >= 0 && w < width.input
                ? writer.copy(line + w * pixelStep, channels, to + tap * channels)
                : writer.pad(channels, to + tap * channels);
          }
        }
        to += run;
      }
    }
  }
}

void gatherPatches(const ByteImages& images, ir::IndexRange patches, TermForm form, uint8_t flip,
                   uint8_t* out, int64_t pitch) {
  if (form != TermForm::words) return gatherTerms(images, patches, flip, out, pitch);
  gatherTerms(images, patches, flip, reinterpret_cast<int16_t*>(out), pitch / 2);
}

void findTaps(const ByteImages& images, ir::IndexRange patches, const uint8_t* padding,
              const uint8_t** taps) {
  const ir::WindowAxis width = images.axes[2];
  const int64_t pitch = roundUp(images.taps(), 2);
  const int64_t pixelStep = images.pixelStep;
  PatchCursor cursor(images, patches.begin);
  for (int64_t left = patches.size(); left > 0; cursor.nextLine()) {
    const int64_t count = std::min(left, cursor.leftInLine());
    const uint8_t** column = taps;
    for (int64_t i = 0; i < count; ++i) taps[i * pitch + pitch - 1] = padding;
    for (int64_t d = 0; d < images.axes[0].size; ++d) {
      for (int64_t h = 0; h < images.axes[1].size; ++h) {
        const uint8_t* const line = cursor.line(d, h);
        const uint64_t length = line != nullptr ? width.input : 0;
        for (int64_t tap = 0; tap < width.size; ++tap, ++column) {
          int64_t w = width.source(cursor.column(), tap);
          for (int64_t i = 0; i < count; ++i, w += width.stride) {
            column[i * pitch] = static_cast<uint64_t>(w) < length ? line + w * pixelStep : padding;
          }
        }
      }
    }
    left -= count;
    taps += count * pitch;
  }
}

void sumRows(const uint8_t* x, int64_t pitch, int64_t rows, int64_t depth, TermForm form,
             int32_t* sums) {
  // The high byte of a word is 0, so words sum as their bytes do.
  const int64_t count = form == TermForm::words ? 2 * depth : depth;
  const uint8_t flip = form == TermForm::signedBytes ? 0x80 : 0;
  for (int64_t row = 0; row < rows; ++row, x += pitch) {
    uint64_t sum = 0;
    int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::FixedTag<uint8_t, 16> bytes;
    const hn::FixedTag<uint64_t, 2> halves;
    auto totals = hn::Zero(halves);
    for (; i + 16 <= count; i += 16) {
      totals = totals + hn::SumsOf8(hn::Xor(hn::LoadU(bytes, x + i), hn::Set(bytes, flip)));
    }
    sum = hn::GetLane(hn::SumOfLanes(halves, totals));
#endif
    for (; i < count; ++i) sum += x[i] ^ flip;
    sums[row] = static_cast<int32_t>(sum - flip * count);
  }
}

#if HWY_TARGET == HWY_SCALAR
template <class T, int kPairs>
void sumDepthwiseOf(const DepthwiseBlock& block) {
  for (int64_t row = 0; row < block.rows; ++row) {
    const uint8_t* const* taps = block.taps + row * roundUp(block.tapCount, 2);
    for (int64_t i = 0; i < block.channels; ++i) {
      uint32_t sum = 0;
      for (int64_t tap = 0; tap < block.tapCount; ++tap) {
        const uint8_t weight = block.weights[tap * block.weightsPitch + i] ^ block.weightsFlip;
        sum += (static_cast<T>(taps[tap][block.firstChannel + i]) - block.xZero) *
               (static_cast<int8_t>(weight) - block.weightsZeros[i]);
      }
      block.sums[row * kSumColumns + i] = static_cast<int32_t>(sum);
    }
  }
}
#else
using Words = Vec<int16_t>;
constexpr Tag<int16_t> dw;

HWY_INLINE Ints addPairs(Ints sums, Words x, Words weights) {
  Ints odd = hn::Zero(di);
  const Ints even = hn::ReorderWidenMulAccumulate(di, x, weights, hn::Zero(di), odd);
  return sums + hn::RearrangeToOddPlusEven(even, odd);
}

/// Two taps are interleaved, so that each lane multiplies both. `kPairs` is 0 for any number.
template <class T, int kPairs>
void sumDepthwiseOf(const DepthwiseBlock& block) {
  constexpr int64_t kWidth = 2 * kLanes;
  const hn::Rebind<T, Tag<int16_t>> stored;
  const hn::Rebind<int8_t, Tag<int16_t>> bytes;
  const int64_t tapCount = kPairs > 0 ? 2 * kPairs : roundUp(block.tapCount, 2);
  const ScratchArray<int16_t> memory(tapCount * kWidth);
  int16_t* const pairs = memory.data();
  for (int64_t left = 0; left < block.channels; left += kWidth) {
    std::array<int16_t, kWidth> zeros;
    std::copy_n(block.weightsZeros + left, kWidth, zeros.begin());
    const auto weightsAt = [&](int64_t tap) HWY_ATTR {
      if (tap == block.tapCount) return hn::Zero(dw);
      const uint8_t* from = block.weights + tap * block.weightsPitch + left;
      const auto codes = hn::Xor(hn::LoadU(bytes, reinterpret_cast<const int8_t*>(from)),
                                 hn::Set(bytes, static_cast<int8_t>(block.weightsFlip)));
      return hn::PromoteTo(dw, codes) - hn::LoadU(dw, zeros.data());
    };
    const Words minusZero = hn::Set(dw, static_cast<int16_t>(-block.xZero));
    Ints lowerStart = hn::Zero(di);
    Ints upperStart = hn::Zero(di);
    for (int64_t tap = 0; tap < tapCount; tap += 2) {
      const Words lower = hn::InterleaveLower(dw, weightsAt(tap), weightsAt(tap + 1));
      const Words upper = hn::InterleaveUpper(dw, weightsAt(tap), weightsAt(tap + 1));
      hn::Store(lower, dw, pairs + tap * kWidth);
      hn::Store(upper, dw, pairs + (tap + 1) * kWidth);
      lowerStart = addPairs(lowerStart, minusZero, lower);
      upperStart = addPairs(upperStart, minusZero, upper);
    }

    const int64_t channel = block.firstChannel + left;
    const uint8_t* const* taps = block.taps;
    int32_t* sums = block.sums + left;
    for (int64_t row = block.rows; row > 0; --row, taps += tapCount, sums += kSumColumns) {
      Ints lower = lowerStart;
      Ints upper = upperStart;
      for (int64_t tap = 0; tap < tapCount; tap += 2) {
        const auto at = [&](int64_t i) HWY_ATTR {
          return hn::PromoteTo(dw,
                               hn::LoadU(stored, reinterpret_cast<const T*>(taps[i] + channel)));
        };
        const Words first = at(tap);
        const Words second = at(tap + 1);
        lower = addPairs(lower, hn::InterleaveLower(dw, first, second),
                         hn::Load(dw, pairs + tap * kWidth));
        upper = addPairs(upper, hn::InterleaveUpper(dw, first, second),
                         hn::Load(dw, pairs + (tap + 1) * kWidth));
      }
      // Interleaving works within each 16 bytes, so the two vectors hold four channels in turn.
      std::array<int32_t, kWidth> both;
      hn::StoreU(lower, di, both.data());
      hn::StoreU(upper, di, both.data() + kLanes);
      for (int64_t i = 0; i < kLanes; i += 4) {
        std::memcpy(sums + 2 * i, &both[i], 16);
        std::memcpy(sums + 2 * i + 4, &both[kLanes + i], 16);
      }
    }
  }
}
#endif

void sumDepthwise(const DepthwiseBlock& block) {
  // Nearly all are 3 by 3.
  if (block.tapCount == 9) {
    return block.xIsSigned ? sumDepthwiseOf<int8_t, 5>(block) : sumDepthwiseOf<uint8_t, 5>(block);
  }
  block.xIsSigned ? sumDepthwiseOf<int8_t, 0>(block) : sumDepthwiseOf<uint8_t, 0>(block);
}

/// Stores the low byte of `zero` plus the nearest whole number to each of `count` floats, which are
/// from -255 to 255. `at(i)` gives a vector of them.
template <class At>
HWY_INLINE void storeCodes(int64_t count, int32_t zero, uint8_t* out, const At& at) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX2
  // Four vectors share the shuffles that each would need.
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    const auto words = [&](int64_t first) HWY_ATTR {
      const Words both{_mm256_packs_epi32(_mm256_cvtps_epi32(at(first).raw),
                                          _mm256_cvtps_epi32(at(first + kLanes).raw))};
      return hn::And(both + hn::Set(dw, static_cast<int16_t>(zero)), hn::Set(dw, 0xff)).raw;
    };
    const __m256i mixed = _mm256_packus_epi16(words(i), words(i + 2 * kLanes));
    _mm256_storeu_si256(
        reinterpret_cast<__m256i*>(out + i),
        _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
#endif
  const hn::Rebind<uint8_t, Tag<int32_t>> stored;
  const auto store = [&](uint8_t* to) HWY_ATTR {
    // Adding this number leaves a whole one in the low bits.
    const Ints whole = hn::BitCast(di, at(i) + splat(0x1.8p23F)) + splat(zero);
    hn::StoreU(hn::TruncateTo(stored, hn::BitCast(Tag<uint32_t>(), whole)), stored, to);
  };
  for (; i + kLanes <= count; i += kLanes) store(out + i);
  if (i >= count) return;
  std::array<uint8_t, kLanes> last;
  store(last.data());
  std::memcpy(out + i, last.data(), count - i);
}

template <class T, bool kHasZeros>
HWY_FLATTEN void finishAs(const FinishedBlock& given) {
  const FinishedBlock block = given;
  const ColumnTerms& terms = *block.terms;
  const Tag<uint32_t> du;  // Its lanes wrap on every target.
  for (int64_t row = 0; row < block.rows; ++row) {
    const int32_t* const sums = block.sums + row * kSumColumns;
    T* const out = static_cast<T*>(block.out) + row * block.outPitch;
    const auto rowSum = hn::BitCast(du, splat(kHasZeros ? block.rowSums[row] : 0));
    const auto resultAt = [&](int64_t i) HWY_ATTR {
      const auto at = [&](const int32_t* values)
                          HWY_ATTR { return hn::BitCast(du, hn::Load(di, values + i)); };
      auto total = at(sums) + at(terms.offsets.data());
      if constexpr (kHasZeros) total = total - at(terms.zeros.data()) * rowSum;
      if constexpr (std::same_as<T, int32_t>) {
        return total;
      } else {
        const Floats y = hn::MulAdd(hn::ConvertTo(df, hn::BitCast(di, total)),
                                    hn::Load(df, &terms.scales[i]), hn::Load(df, &terms.biases[i]));
        return atMost(atLeast(y, splat(block.low)), splat(block.high));
      }
    };
    if constexpr (std::same_as<T, uint8_t>) {
      storeCodes(block.columns, block.yZero, out, resultAt);
    } else {
      for (int64_t i = 0; i < block.columns; i += kLanes) {
        storeWithin(resultAt(i), reinterpret_cast<Word*>(out + i), block.columns - i);
      }
    }
  }
}

template <class T>
void finishAs(const FinishedBlock& block) {
  block.rowSums != nullptr ? finishAs<T, true>(block) : finishAs<T, false>(block);
}

void finishBlock(const FinishedBlock& block) {
  if (block.dtype == DType::int32) return finishAs<int32_t>(block);
  block.dtype == DType::float32 ? finishAs<float>(block) : finishAs<uint8_t>(block);
}

HWY_FLATTEN void addCodes(Addend a, Addend b, ir::IndexRange elements, float low, float high,
                          int32_t yZero, uint8_t* out) {
  storeCodes(elements.size(), yZero, out + elements.begin, [&](int64_t i) HWY_ATTR {
    const auto centered = [&](const Addend& x) HWY_ATTR {
      const Ints codes = hn::Xor(loadNarrow(x.codes + elements.begin + i), splat(x.flip));
      return hn::ConvertTo(df, codes) - splat(x.zero);
    };
    const Floats sum = hn::MulAdd(centered(a), splat(a.scale), centered(b) * splat(b.scale));
    return atMost(atLeast(sum, splat(low)), splat(high));
  });
}

std::array<float, 2> rangeOf(const float* x, int64_t count) {
  Floats low = hn::Zero(df);
  Floats high = hn::Zero(df);
  Floats nans = hn::Zero(df);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats values = loadWithin(x + i, count - i);
    low = hn::Min(low, values);
    high = hn::Max(high, values);
    nans = hn::Or(nans, hn::VecFromMask(df, hn::IsNaN(values)));
  }
  if (!hn::AllFalse(df, hn::IsNaN(nans))) return {NAN, NAN};
  return {hn::GetLane(hn::MinOfLanes(df, low)), hn::GetLane(hn::MaxOfLanes(df, high))};
}

HWY_FLATTEN void quantizeFloats(const float* x, int64_t count, float scale, float zero,
                                uint8_t* out) {
  const Floats low = splat(-zero);
  const Floats high = splat(255 - zero);
  storeCodes(count, static_cast<int32_t>(zero), out, [&](int64_t i) HWY_ATTR {
    const Floats steps = hn::LoadU(df, x + i) / splat(scale);
    return hn::IfThenElse(hn::Gt(steps, low), hn::Min(steps, high), low);
  });
}

}  // namespace

const IntegerLoops* integerLoopsOfTarget() {
  static constexpr IntegerLoops kLoops{gatherPatches, findTaps, sumRows, sumDepthwise,
                                       finishBlock,   addCodes, rangeOf, quantizeFloats};
  return &kLoops;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(integerLoopsOfTarget);

const IntegerLoops& integerLoops() { return *HWY_DYNAMIC_DISPATCH(integerLoopsOfTarget)(); }

}  // namespace weft::cpu
#endif

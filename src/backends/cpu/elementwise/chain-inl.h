// How stages are made from functions on vectors, and how a chain of them runs.
#if defined(WEFT_CPU_CHAIN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_CHAIN_INL_H
#undef WEFT_CPU_CHAIN_INL_H
#else
#define WEFT_CPU_CHAIN_INL_H
#endif

#include <hwy/cache_control.h>

#include <utility>

#include "backends/cpu/elementwise/stages.h"
#include "backends/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

inline constexpr int64_t kStrip = kStripVectors * kLanes;

// The bare vector type: for Highway's struct around it, g++ gives every stage a stack frame.
template <size_t>
using Accumulator = decltype(Ints::raw);

HWY_INLINE Ints wrap(Accumulator<0> raw) { return Ints{raw}; }

/// `F` of the vectors at an offset from each operand, except that the one at `kHeld` is `held`.
template <class T, int kArity, int kHeld, class F>
HWY_INLINE Ints applyAt(const std::array<const Word*, kMaxOperands>& in, size_t offset, Ints held) {
  const auto arg = [&](int i) HWY_ATTR {
    return i == kHeld ? hn::BitCast(Tag<T>(), held) : load<T>(in[i] + offset);
  };
  if constexpr (kArity == 1) return hn::BitCast(di, F()(arg(0)));
  if constexpr (kArity == 2) return hn::BitCast(di, F()(arg(0), arg(1)));
  if constexpr (kArity == 3) return hn::BitCast(di, F()(arg(0), arg(1), arg(2)));
}

/// The operands that aren't read have no data, and a null pointer may not be moved along.
template <int kArity, int kHeld = -1>
HWY_INLINE std::array<const Word*, kMaxOperands> operandsAt(
    const std::array<Lanes, kMaxOperands>& in, size_t index) {
  const auto at = [&](int i) { return i < kArity && i != kHeld ? in[i].at(index) : nullptr; };
  return {at(0), at(1), at(2)};
}

/// The stages whose accumulator has one vector for each of `kVectors`.
template <size_t... kVectors>
struct Chain {
  /// `left` counts the elements from `index` on; only a lone vector may have fewer than it holds.
  using Function = void (*)(const Stage* stage, size_t index, int64_t left,
                            Accumulator<kVectors>...);

  static constexpr bool kIsStrip = sizeof...(kVectors) > 1;
  static constexpr int64_t kWords = sizeof...(kVectors) * kLanes;

  /// An optimising compiler makes this a jump. If it doesn't, the stack only grows with the chain.
  static HWY_INLINE void call(const Stage* stage, size_t index, int64_t left,
                              Accumulator<kVectors>... v) {
    reinterpret_cast<Function>(kIsStrip ? stage->code.strip : stage->code.vector)(stage, index,
                                                                                  left, v...);
  }

  static HWY_INLINE void start(const Stage* chain, size_t index, int64_t left) {
    call(chain, index, left, (void(kVectors), hn::Zero(di).raw)...);
  }

  /// `F` of operands that are all in memory, except for the one at `kHeld`, if there is one.
  template <class T, int kArity, int kHeld, class F>
  static HWY_FLATTEN void compute(const Stage* stage, size_t index, int64_t left,
                                  Accumulator<kVectors>... v) {
    const auto in = operandsAt<kArity, kHeld>(stage->in, index);
    ((v = applyAt<T, kArity, kHeld, F>(in, kVectors * kLanes, wrap(v)).raw), ...);
    call(stage + 1, index, left, v...);
  }

  /// The user's function, which writes to the third operand. It never sees a lane past the end.
  static void user(const Stage* stage, size_t index, int64_t left, Accumulator<kVectors>... /*v*/) {
    const auto& [a, b, out] = stage->in;
    stage->user->loop(a.at(index), b.at(index), const_cast<Word*>(out.data),
                      std::min(left, kWords));
    call(stage + 1, index, left, load<int32_t>(out.data + kVectors * kLanes).raw...);
  }

  template <bool kStream, bool kIsLast>
  static void storeWords(const Stage* stage, size_t index, int64_t left,
                         Accumulator<kVectors>... v) {
    auto* out = const_cast<Word*>(stage->in[0].at(index));
    if constexpr (!kIsStrip) {
      (storeWithin(wrap(v), out, left), ...);
    } else if constexpr (kStream) {
      (hn::Stream(wrap(v), di, out + kVectors * kLanes), ...);
    } else {
      (store(wrap(v), out + kVectors * kLanes), ...);
    }
    if constexpr (!kIsLast) call(stage + 1, index, left, v...);
  }

  template <class T, bool kIsLast>
  static void storeAs(const Stage* stage, size_t index, int64_t left, Accumulator<kVectors>... v) {
    T* out = reinterpret_cast<T*>(const_cast<Word*>(stage->in[0].data)) + index;
    if constexpr (kIsStrip) {
      (storeNarrow(wrap(v), out + kVectors * kLanes), ...);
    } else {
      std::array<T, kLanes> lanes;
      (storeNarrow(wrap(v), lanes.data()), ...);
      std::memcpy(out, lanes.data(), std::min(left, kLanes) * sizeof(T));
    }
    if constexpr (!kIsLast) call(stage + 1, index, left, v...);
  }
};

using Strips = Chain<0, 1, 2, 3, 4, 5, 6, 7>;
using Vectors = Chain<0>;
static_assert(Strips::kWords == kStrip);

inline void runChain(const Stage* chain, int64_t count, std::span<const Word* const> ahead,
                     bool mayRepeat) {
  constexpr int64_t kWordsPerLine = 16;
  int64_t i = 0;
  for (; i + kStrip <= count; i += kStrip) {
    for (const Word* words : ahead) {
      for (int64_t line = 0; line < kStrip; line += kWordsPerLine) hwy::Prefetch(words + i + line);
    }
    Strips::start(chain, i, kStrip);
  }
  if (mayRepeat && i > 0 && i < count) {
    Strips::start(chain, count - kStrip, kStrip);
  } else {
    for (; i < count; i += kLanes) Vectors::start(chain, i, count - i);
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  _mm256_zeroupper();  // Compilers leave it out after a call that takes vectors, and SSE code then
                       // crawls.
#endif
}

template <class T, int kArity, class F>
HWY_FLATTEN void runAlone(const std::array<Lanes, kMaxOperands>& lanes, Word* out, int64_t count,
                          bool stream) {
  // A copy, or the compiler must assume that each store changes it.
  std::array<Lanes, kMaxOperands> operands;
  for (int i = 0; i < kArity; ++i) operands[i] = {lanes[i].data, lanes[i].indexMask};
  int64_t i = 0;
  for (; i + kStrip <= count; i += kStrip) {
    const auto in = operandsAt<kArity>(operands, i);
    const auto strip = [&](auto write) HWY_ATTR {
#pragma GCC unroll 8
      for (int64_t at = 0; at < kStrip; at += kLanes)
        write(applyAt<T, kArity, -1, F>(in, at, splat(0)), out + i + at);
    };
    if (stream) {
      strip([](Ints v, Word* to) HWY_ATTR { hn::Stream(v, di, to); });
    } else {
      strip([](Ints v, Word* to) HWY_ATTR { store(v, to); });
    }
  }
  for (; i < count; i += kLanes) {
    storeWithin(applyAt<T, kArity, -1, F>(operandsAt<kArity>(operands, i), 0, splat(0)), out + i,
                count - i);
  }
}

template <class T, int kArity, class F>
HWY_FLATTEN void runFew(Word* out, int64_t count, const Word* a, const Word* b, const Word* c) {
  int64_t i = 0;
  do {
    store(applyAt<T, kArity, -1, F>({a, b, c}, i, splat(0)), out + i);
    i += kLanes;
  } while (i < count);
}

inline StageCode codeOf(Strips::Function strip, Vectors::Function vector) {
  return {reinterpret_cast<void (*)()>(strip), reinterpret_cast<void (*)()>(vector)};
}

template <class T, int kArity, int kHeld, class F>
StageCode formOf() {
  if constexpr (kHeld >= kArity) {
    return {};
  } else {
    return codeOf(Strips::compute<T, kArity, kHeld, F>, Vectors::compute<T, kArity, kHeld, F>);
  }
}

/// An op so cheap that a stage to load its operand would show, in every form.
template <class T, int kArity, class F>
OpCode cheap(F /*function*/) {
  return {formOf<T, kArity, -1, F>(),
          {formOf<T, kArity, 0, F>(), formOf<T, kArity, 1, F>(), formOf<T, kArity, 2, F>()},
          runAlone<T, kArity, F>,
          runFew<T, kArity, F>};
}

template <class T, int kArity, class F>
OpCode costly(F /*function*/) {
  return {.chained = {formOf<T, kArity, 0, F>()}, .few = runFew<T, kArity, F>};
}

template <bool kStream>
StoreCode wordStores() {
  return {codeOf(Strips::storeWords<kStream, false>, Vectors::storeWords<false, false>),
          codeOf(Strips::storeWords<kStream, true>, Vectors::storeWords<false, true>)};
}

template <class T>
StoreCode narrowStores() {
  return {codeOf(Strips::storeAs<T, false>, Vectors::storeAs<T, false>),
          codeOf(Strips::storeAs<T, true>, Vectors::storeAs<T, true>)};
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

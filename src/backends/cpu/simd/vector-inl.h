// The vector types of one SIMD target, and what all our vector code needs. Like every -inl.h file,
// Highway includes it once for each target.
#if defined(WEFT_CPU_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_VECTOR_INL_H
#undef WEFT_CPU_VECTOR_INL_H
#else
#define WEFT_CPU_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "backends/cpu/simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
/// Keep several in a plain array, or give a std::array an initialiser. Its own constructor is not
/// compiled for the target, so on Arm g++ can't inline a vector's into it.
template <class T>
using Vec = hn::Vec<Tag<T>>;
using Floats = Vec<float>;
using Ints = Vec<int32_t>;

inline constexpr Tag<float> df;
inline constexpr Tag<int32_t> di;
inline constexpr int64_t kLanes = hn::MaxLanes(df);
static_assert(kLanes <= kMaxLanes);

/// AVX-512. The masked stores of AVX2 are very slow on some CPUs, and other targets have none.
[[maybe_unused]] inline constexpr bool kHasMasks = kLanes == 16;

[[maybe_unused]] inline constexpr int kRegisters = kLanes == 16 || HWY_ARCH_ARM_A64 ? 32 : 16;

HWY_INLINE Floats splat(float value) { return hn::Set(df, value); }
HWY_INLINE Ints splat(int32_t value) { return hn::Set(di, value); }

template <class T>
HWY_INLINE Vec<T> load(const Word* from) {
  return hn::BitCast(Tag<T>(), hn::LoadU(di, from));
}

template <class V>
HWY_INLINE void store(V v, Word* to) {
  hn::StoreU(hn::BitCast(di, v), di, to);
}

/// Loads no more than `room` lanes: the others may be another thread's to write.
HWY_INLINE Floats loadWithin(const float* from, int64_t room) {
  if (HWY_LIKELY(room >= kLanes)) return hn::LoadU(df, from);
  if constexpr (kHasMasks) return hn::MaskedLoad(hn::FirstN(df, room), df, from);
  std::array<float, kLanes> lanes{};
  int64_t done = 0;
  for (int64_t piece = kLanes / 2; piece > 0; piece /= 2) {
    if ((room & piece) == 0) continue;
    std::memcpy(lanes.data() + done, from + done, piece * sizeof(float));
    done += piece;
  }
  return hn::LoadU(df, lanes.data());
}

/// Stores no more than `room` lanes.
template <class V>
HWY_INLINE void storeWithin(V v, Word* to, int64_t room) {
  if (HWY_LIKELY(room >= kLanes)) return store(v, to);
  if constexpr (kHasMasks)
    return hn::BlendedStore(hn::BitCast(di, v), hn::FirstN(di, room), di, to);
  std::array<Word, kLanes> lanes;
  store(v, lanes.data());
  // Copies of a fixed size are single moves, where a loop or memcpy would be a call.
  int64_t done = 0;
  for (int64_t piece = kLanes / 2; piece > 0; piece /= 2) {
    if ((room & piece) == 0) continue;
    std::memcpy(to + done, lanes.data() + done, piece * sizeof(Word));
    done += piece;
  }
}

// These two pass on a NaN in x, but not in the limit. x86's instructions do just that.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_INLINE Floats atLeast(Floats x, Floats limit) { return hn::Max(limit, x); }
HWY_INLINE Floats atMost(Floats x, Floats limit) { return hn::Min(limit, x); }
#else
HWY_INLINE Floats atLeast(Floats x, Floats limit) {
  return hn::IfThenElse(hn::Gt(limit, x), limit, x);
}
HWY_INLINE Floats atMost(Floats x, Floats limit) {
  return hn::IfThenElse(hn::Lt(limit, x), limit, x);
}
#endif

// These pass on a NaN in either. A float with every bit set is one.
HWY_INLINE Floats larger(Floats a, Floats b) {
  return hn::Or(atLeast(a, b), hn::VecFromMask(df, hn::IsNaN(b)));
}
HWY_INLINE Floats smaller(Floats a, Floats b) {
  return hn::Or(atMost(a, b), hn::VecFromMask(df, hn::IsNaN(b)));
}
HWY_INLINE Ints larger(Ints a, Ints b) { return hn::Max(a, b); }
HWY_INLINE Ints smaller(Ints a, Ints b) { return hn::Min(a, b); }

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Bools and the narrow dtypes on their way into and out of vectors of words.
#if defined(WEFT_CPU_NARROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_NARROW_INL_H
#undef WEFT_CPU_NARROW_INL_H
#else
#define WEFT_CPU_NARROW_INL_H
#endif

#include <weft/dtype.h>

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

// Highway's own conversions of 16-bit floats truncate, or lack infinities, on some targets.

inline constexpr int32_t kSignBit = std::numeric_limits<int32_t>::min();
inline constexpr int32_t kExponentBits = 0x7f800000;
/// What a float's exponent is above a float16's, in its place.
inline constexpr int32_t kRebias = (127 - 15) << 23;

/// The integer in which T's bits are moved.
template <class T>
using BitsOf = std::conditional_t<std::same_as<T, bool>, uint8_t,
                                  std::conditional_t<std::integral<T>, T, int16_t>>;

/// A vector of Ts as int32 or float32. It reads no further.
template <class T>
HWY_INLINE Ints loadNarrow(const T* from) {
  const hn::Rebind<BitsOf<T>, Tag<int32_t>> stored;
  const Ints bits = hn::PromoteTo(di, hn::LoadU(stored, reinterpret_cast<const BitsOf<T>*>(from)));
  if constexpr (std::same_as<T, Float16>) {
    const Ints magnitude = hn::And(bits, splat(0x7fff));
    const Ints moved = hn::ShiftLeft<13>(magnitude);
    const Ints denormal = hn::BitCast(di, hn::ConvertTo(df, magnitude) * splat(0x1p-24F));
    const Ints finite =
        hn::IfThenElse(hn::Lt(magnitude, splat(0x400)), denormal, moved + splat(kRebias));
    const Ints special = hn::Or(moved, splat(kExponentBits));
    return hn::Or(hn::IfThenElse(hn::Lt(magnitude, splat(0x7c00)), finite, special),
                  hn::And(bits, splat(kSignBit)));
  } else if constexpr (std::same_as<T, BFloat16>) {
    return hn::ShiftLeft<16>(bits);
  } else {
    return bits;
  }
}

/// Stores words whose values a T holds exactly.
template <class T>
HWY_INLINE void storeNarrow(Ints words, T* to) {
  if constexpr (std::same_as<T, Float16>) {
    const Floats x = hn::Abs(hn::BitCast(df, words));
    const Ints normal = hn::ShiftRight<13>(hn::BitCast(di, x) - splat(kRebias));
    const Ints magnitude =
        hn::IfThenElse(hn::RebindMask(di, hn::Lt(x, splat(0x1p-14F))),
                       hn::ConvertTo(di, x * splat(0x1p24F)), hn::Min(normal, splat(0x7c00)));
    const Ints quiet = hn::IfThenElseZero(hn::RebindMask(di, hn::IsNaN(x)), splat(0x200));
    words = hn::Or(hn::Or(magnitude, quiet), hn::ShiftRight<16>(hn::And(words, splat(kSignBit))));
  } else if constexpr (std::same_as<T, BFloat16>) {
    words = hn::ShiftRight<16>(words);
  }
  const hn::Rebind<BitsOf<T>, Tag<int32_t>> stored;
  hn::StoreU(hn::DemoteTo(stored, words), stored, reinterpret_cast<BitsOf<T>*>(to));
}

/// What `cast` to T gives, still as words.
template <class T>
HWY_INLINE Ints narrowed(Floats x) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<T, Float16>) {
    // Adding a number whose last bit is float16's at this size rounds away the bits below that.
    const Ints exponent = hn::And(hn::BitCast(di, x), splat(kExponentBits));
    const Floats rounder =
        hn::Clamp(hn::BitCast(df, exponent), splat(0x1p-14F), splat(0x1p16F)) * splat(0x1p13F);
    const Floats rounded = hn::Abs(x) + rounder - rounder;
    const Floats infinity = hn::BitCast(df, splat(kExponentBits));
    return hn::BitCast(
        di, hn::CopySign(hn::IfThenElse(hn::Ge(rounded, splat(0x1p16F)), infinity, rounded), x));
  } else if constexpr (std::same_as<T, BFloat16>) {
    const Ints bits = hn::BitCast(di, x);
    const Ints rounded = bits + splat(0x7fff) + hn::And(hn::ShiftRight<16>(bits), splat(1));
    return hn::And(hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(x)), splat(0x7fc00000), rounded),
                   splat(~0xffff));
  } else if constexpr (std::is_unsigned_v<T>) {
    const Floats positive = hn::IfThenElseZero(hn::Gt(x, splat(0.F)), x);
    return hn::ConvertTo(di, hn::Min(positive, splat(float{Limits::max()})));
  } else {
    return hn::ConvertTo(di, hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(x), x),
                                       splat(float{Limits::min()}), splat(float{Limits::max()})));
  }
}

template <class T>
HWY_INLINE Ints narrowed(Ints x) {
  if constexpr (std::integral<T>) {
    return hn::Clamp(x, splat(std::numeric_limits<T>::min()), splat(std::numeric_limits<T>::max()));
  } else {
    // The bits that a float drops still decide a tie, so the last one kept stands for them all.
    const Ints sticky = hn::And(hn::And(x, splat(255)) + splat(255), splat(256));
    const auto isExact = hn::Eq(hn::ShiftRight<24>(x), hn::ShiftRight<31>(x));
    return narrowed<T>(
        hn::ConvertTo(df, hn::IfThenElse(isExact, x, hn::Or(hn::And(x, splat(~255)), sticky))));
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

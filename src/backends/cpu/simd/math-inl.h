// Transcendental functions on vectors of float. Each takes the whole range, special values
// included, and is within 4 ULP unless it says otherwise; docs/numerics.md has the measured errors.
// A lane's result never depends on its neighbours, or fused and unfused results could differ.
#if defined(WEFT_CPU_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_MATH_INL_H
#undef WEFT_CPU_MATH_INL_H
#else
#define WEFT_CPU_MATH_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "backends/cpu/simd/vector-inl.h"
#include "ir/elementwise/polynomials.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::math {

using Mask = hn::Mask<Tag<float>>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kPi = std::numbers::pi_v<float>;

/// Adding this rounds a float to a whole number, and leaves that in its low bits.
inline constexpr float kRounder = 0x1.8p23F;

template <size_t N>
HWY_INLINE Floats horner(Floats x, const std::array<float, N>& coefficients) {
  Floats sum = splat(coefficients[N - 1]);
#pragma GCC unroll 16
  for (size_t i = 2; i <= N; ++i) sum = hn::MulAdd(sum, x, splat(coefficients[N - i]));
  return sum;
}

static HWY_NOINLINE Floats patchLanes(Floats y, Floats flags, float (*exact)(float, float),
                                      Floats a, Floats b) {
  std::array<std::array<float, kLanes>, 4> lanes;
  auto& [ys, chosen, as, bs] = lanes;
  hn::StoreU(y, df, ys.data());
  hn::StoreU(flags, df, chosen.data());
  hn::StoreU(a, df, as.data());
  hn::StoreU(b, df, bs.data());
  for (int i = 0; i < kLanes; ++i) {
    if (chosen[i] != 0) ys[i] = exact(as[i], bs[i]);
  }
  return hn::LoadU(df, ys.data());
}

/// Replaces the `chosen` lanes of y, which are rare, by the C library's result.
HWY_INLINE Floats patch(Floats y, Mask chosen, float (*exact)(float, float), Floats a, Floats b) {
  if (HWY_LIKELY(hn::AllFalse(df, chosen))) return y;
  return patchLanes(y, hn::IfThenElseZero(chosen, splat(1.F)), exact, a, b);
}

/// To the nearest whole number, halves to even. Highway's scalar Round is wrong just below 0.5.
HWY_INLINE Floats round(Floats x) {
  const Floats whole = splat(0x1p23F);
  const Floats rounded = hn::CopySignToAbs(hn::Abs(x) + whole - whole, x);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), whole), rounded, x);
}

/// x = n * period + rest, for the nearest whole n.
struct Reduced {
  Ints n;  ///< Right in its low 22 bits only.
  Floats rest;
};

template <size_t N>
HWY_INLINE Reduced reduce(Floats x, double period, const std::array<float, N>& parts) {
  const Floats shift = splat(kRounder);
  const Floats shifted = hn::MulAdd(x, splat(static_cast<float>(1 / period)), shift);
  const Floats n = shifted - shift;
#pragma GCC unroll 16
  for (const float part : parts) x = hn::NegMulAdd(n, splat(part), x);
  return {hn::BitCast(di, shifted), x};
}

/// 2^n, for n in [-126, 127].
HWY_INLINE Floats powerOfTwo(Ints n) { return hn::BitCast(df, hn::ShiftLeft<23>(n + splat(127))); }

/// exp(x) = 2^n * (1 + rest).
HWY_INLINE Reduced splitExp(Floats x) {
  const auto [n, r] = reduce(x, std::numbers::ln2, polynomial::kLn2);
  return {n, hn::MulAdd(r * r, horner(r, polynomial::kExpm1), r)};
}

HWY_INLINE Floats exp(Floats x) {
  const auto [bits, q] = splitExp(atMost(atLeast(x, splat(-105.F)), splat(89.F)));
  // Scaling in two steps reaches the denormals and infinity.
  const Ints n = bits - hn::BitCast(di, splat(kRounder));
  const Ints half = hn::ShiftRight<1>(n);
  const Floats scale = powerOfTwo(half);
  return hn::MulAdd(q, scale, scale) * powerOfTwo(n - half);
}

/// 2^x, only for x in [-127, 127]. It has no denormals, and is 0 at the low end.
HWY_INLINE Floats quickExp2(Floats x) {
  const Floats rounder = splat(kRounder + 127);
  const Floats biased = x + rounder;
  const Floats r = x - (biased - rounder);
  const Floats scale = hn::BitCast(df, hn::ShiftLeft<23>(hn::BitCast(di, biased)));
  return hn::MulAdd(r, horner(r, polynomial::kExp2), splat(1.F)) * scale;
}

HWY_INLINE Floats expm1(Floats x) {
  const auto [n, q] = splitExp(hn::Clamp(x, splat(-20.F), splat(89.F)));
  const Floats half = powerOfTwo(n - splat(1));
  const Floats y = hn::MulAdd(half, q, half - splat(0.5F));
  return hn::IfThenElse(hn::Gt(hn::Abs(x), splat(0x1p-30F)), y + y, x);
}

/// u / (u + 1) for u = expm1(2|x|) / 2. It is hot, so the doubling and halving are folded into the
/// constants, and one part of ln(2) does: an error in a large u hardly shows in the result.
HWY_INLINE Floats tanh(Floats x) {
  constexpr auto kScaled = [] {
    auto coefficients = polynomial::kExpm1;
    for (size_t i = 0; i < coefficients.size(); ++i) coefficients[i] *= static_cast<float>(2 << i);
    return coefficients;
  }();
  const Floats held = atMost(hn::Abs(x), splat(10.F));
  const Floats rounder = splat(kRounder + 127);
  const Floats biased = hn::MulAdd(held, splat(2 * std::numbers::log2e_v<float>), rounder);
  const Floats r = hn::NegMulAdd(biased - rounder, splat(std::numbers::ln2_v<float> / 2), held);
  const Floats scale = hn::BitCast(df, hn::ShiftLeft<23>(hn::BitCast(di, biased)));
  const Floats u = hn::MulAdd(scale, hn::MulAdd(r * r, horner(r, kScaled), r),
                              hn::MulSub(scale, splat(0.5F), splat(0.5F)));
  return hn::CopySignToAbs(u / (u + splat(1.F)), x);
}

/// e / (e + 1) or 1 / (e + 1), for e = exp(-|x|). Both terms are scaled up, so that e is never
/// denormal and takes one step.
HWY_INLINE Floats sigmoid(Floats x) {
  constexpr int kShift = 64;
  const Floats one = splat(0x1p64F);
  const auto [n, q] = splitExp(atLeast(hn::Or(x, splat(-0.F)), splat(-105.F)));
  const Floats scale = hn::BitCast(df, hn::ShiftLeft<23>(n + splat(127 + kShift)));
  const Floats e = hn::MulAdd(q, scale, scale);
  return hn::IfThenElse(hn::Lt(x, splat(0.F)), e, one) / (e + one);
}

/// log(x) + correction, where the correction is small.
HWY_INLINE Floats logPlus(Floats x, Floats correction) {
  const Mask denormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Ints bits = hn::BitCast(di, hn::IfThenElse(denormal, x * splat(0x1p23F), x));
  const Ints exponent = hn::ShiftRight<23>(bits - hn::BitCast(di, splat(0.70710678F)));
  const Floats f = hn::BitCast(df, bits - hn::ShiftLeft<23>(exponent)) - splat(1.F);
  const Floats n = hn::ConvertTo(df, exponent) - hn::IfThenElseZero(denormal, splat(23.F));
  const Floats small = hn::MulAdd(f * f, horner(f, polynomial::kLog1p),
                                  hn::MulAdd(n, splat(polynomial::kLn2[1]), correction));
  const Floats y = hn::MulAdd(n, splat(polynomial::kLn2[0]), small + f);

  const Floats notPositive = hn::IfThenElse(hn::Eq(x, splat(0.F)), splat(-kInfinity), hn::NaN(df));
  const Floats positive = hn::IfThenElse(hn::Lt(x, splat(kInfinity)), y, x);
  return hn::IfThenElse(hn::Gt(x, splat(0.F)), positive, notPositive);
}

HWY_INLINE Floats log(Floats x) { return logPlus(x, splat(0.F)); }

HWY_INLINE Floats log1p(Floats x) {
  const Floats u = x + splat(1.F);
  const Floats lost = x - (u - splat(1.F));
  return hn::IfThenElse(hn::Eq(u, splat(1.F)), x, logPlus(u, lost / u));
}

HWY_INLINE Floats erf(Floats x) {
  const Floats near = hn::MulAdd(x, horner(x * x, polynomial::kErfNear), x);
  const Floats beyond = hn::Min(hn::Abs(x), splat(4.F)) - splat(1.F);
  const auto [n, q] = splitExp(horner(beyond, polynomial::kErfFar));
  const Floats scale = powerOfTwo(n);
  const Floats far = hn::CopySignToAbs(splat(1.F) - hn::MulAdd(q, scale, scale), x);
  return hn::IfThenElse(hn::Gt(hn::Abs(x), splat(1.F)), far, near);
}

// Both GELUs are relu(x), less |x| times a share that vanishes far from 0. For a negative x the
// error is small beside x, and not beside the result.

HWY_INLINE Floats gelu(Floats x) {
  const Floats t = atMost(hn::Abs(x), splat(polynomial::kGeluReach));
  const Floats share = quickExp2(atLeast(horner(t, polynomial::kNormalTail), splat(-127.F)));
  return hn::NegMulAdd(t, share, atLeast(x, splat(0.F)));
}

HWY_INLINE Floats geluTanh(Floats x) {
  constexpr std::array kLogit{static_cast<float>(polynomial::kGeluLogit[0] * -std::numbers::log2e),
                              static_cast<float>(polynomial::kGeluLogit[1] * -std::numbers::log2e)};
  const Floats t = atMost(hn::Abs(x), splat(polynomial::kGeluReach + 1));
  const Floats odds = quickExp2(atLeast(t * horner(t * t, kLogit), splat(-127.F)));
  return hn::NegMulAdd(t, odds / (odds + splat(1.F)), atLeast(x, splat(0.F)));
}

/// An angle as whole quarter turns, and the sine and cosine of what is left.
struct Angle {
  HWY_INLINE explicit Angle(Floats x)
      : huge(hn::Gt(hn::Abs(x), splat(polynomial::kMaxQuickAngle))) {
    const auto [n, r] = reduce(x, std::numbers::pi / 2, polynomial::kHalfPi);
    const Floats r2 = r * r;
    quarters = n;
    sine = hn::CopySign(hn::MulAdd(r * r2, horner(r2, polynomial::kSin), r), r);
    cosine = hn::MulAdd(r2, horner(r2, polynomial::kCos), splat(1.F));
  }

  /// The sine of the angle `more` quarter turns further on.
  HWY_INLINE Floats sineAfter(int32_t more) const {
    const Ints turns = quarters + splat(more);
    const Floats sign = hn::BitCast(df, hn::ShiftLeft<30>(hn::And(turns, splat(2))));
    return hn::Xor(hn::IfThenElse(hn::RebindMask(df, hn::TestBit(turns, splat(1))), cosine, sine),
                   sign);
  }

  Mask huge;
  Ints quarters;
  Floats sine;
  Floats cosine;
};

HWY_INLINE Floats sin(Floats x) {
  const Angle angle(x);
  return patch(
      angle.sineAfter(0), angle.huge, [](float a, float) { return std::sin(a); }, x, x);
}

HWY_INLINE Floats cos(Floats x) {
  const Angle angle(x);
  return patch(
      angle.sineAfter(1), angle.huge, [](float a, float) { return std::cos(a); }, x, x);
}

HWY_INLINE Floats tan(Floats x) {
  const Angle angle(x);
  return patch(
      angle.sineAfter(0) / angle.sineAfter(1), angle.huge,
      [](float a, float) { return static_cast<float>(std::tan(double{a})); }, x, x);
}

HWY_INLINE Floats atan2(Floats y, Floats x) {
  const Floats across = hn::Abs(x);
  const Floats up = hn::Abs(y);
  const Mask steep = hn::Gt(up, across);
  const Floats ratio = hn::IfThenElse(steep, across, up) / hn::IfThenElse(steep, up, across);
  // Two zeros make an angle of 0, and two infinities one of π / 4.
  const Floats t = hn::IfThenElse(hn::Eq(up, across),
                                  hn::IfThenZeroElse(hn::Eq(up, splat(0.F)), splat(1.F)), ratio);
  Floats angle = hn::MulAdd(t * t * t, horner(t * t, polynomial::kAtan), t);
  angle = hn::IfThenElse(steep, splat(kPi / 2) - angle, angle);
  const Mask leftward = hn::RebindMask(df, hn::Lt(hn::BitCast(di, x), splat(0)));
  return hn::CopySign(hn::IfThenElse(leftward, splat(kPi) - angle, angle), y);
}

#if HWY_HAVE_FLOAT64
/// exp(b * log(a)) for a finite a > 0. Float would lose the bits that b multiplies.
HWY_INLINE Floats powOfPositive(Floats a, Floats b) {
  const Tag<double> dd;
  const hn::Rebind<float, Tag<double>> half;
  std::array<float, kLanes> as;
  std::array<float, kLanes> bs;
  hn::StoreU(a, df, as.data());
  hn::StoreU(b, df, bs.data());
  for (size_t i = 0; i < kLanes; i += hn::Lanes(dd)) {
    const auto power = hn::PromoteTo(dd, hn::LoadU(half, &bs[i])) *
                       hn::Log(dd, hn::PromoteTo(dd, hn::LoadU(half, &as[i])));
    const auto held = hn::Clamp(power, hn::Set(dd, -110), hn::Set(dd, 90));
    hn::StoreU(hn::DemoteTo(half, hn::Exp(dd, held)), half, &as[i]);
  }
  return hn::LoadU(df, as.data());
}
#endif

[[maybe_unused]] static HWY_NOINLINE Floats anyPower(Floats a, Floats b) {
  Floats y = a;
  Mask done = hn::Eq(b, splat(1.F));
  const auto multiplyOut = [&](float exponent, Floats product) HWY_ATTR {
    const Mask isChosen = hn::Eq(b, splat(exponent));
    y = hn::IfThenElse(isChosen, product, y);
    done = hn::Or(done, isChosen);
  };
  multiplyOut(2, a * a);
  multiplyOut(3, a * a * a);
  multiplyOut(4, (a * a) * (a * a));
  multiplyOut(-1, splat(1.F) / a);
  if (hn::AllTrue(df, done)) return y;
#if HWY_HAVE_FLOAT64
  const Mask whole = hn::Eq(hn::Floor(b), b);
  const Mask odd = hn::And(whole, hn::Ne(hn::Floor(b * splat(0.5F)), b * splat(0.5F)));
  const Mask ordinary =
      hn::And(hn::And(hn::IsFinite(a), hn::IsFinite(b)),
              hn::Or(hn::Gt(a, splat(0.F)), hn::And(hn::Lt(a, splat(0.F)), whole)));
  const Floats magnitude = powOfPositive(hn::IfThenElse(ordinary, hn::Abs(a), splat(1.F)),
                                         hn::IfThenElseZero(ordinary, b));
  y = hn::IfThenElse(done, y, hn::IfThenElse(odd, hn::CopySign(magnitude, a), magnitude));
  // Highway's scalar DemoteTo saturates where it should overflow.
  const Mask inRange = hn::Lt(magnitude, splat(std::numeric_limits<float>::max()));
  done = hn::Or(done, hn::And(ordinary, inRange));
#endif
  return patch(
      y, hn::Not(done), [](float x, float p) { return std::pow(x, p); }, a, b);
}

/// Small whole powers are products, and the two usual ones take no call.
HWY_INLINE Floats pow(Floats a, Floats b) {
  if (hn::AllTrue(df, hn::Eq(b, splat(2.F)))) return a * a;
  if (HWY_LIKELY(hn::AllTrue(df, hn::Eq(b, splat(3.F))))) return a * a * a;
  return anyPower(a, b);
}

}  // namespace weft::cpu::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif

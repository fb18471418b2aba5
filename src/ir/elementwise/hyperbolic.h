// The hyperbolic functions, arranged so that no step cancels, or overflows before the result does.
#pragma once

#include <numbers>

#include "ir/elementwise/expr.h"

namespace weft::formula {

/// An odd function at x, from its value at |x|. It keeps the sign of a zero.
inline Expr odd(const Expr& x, const Expr& magnitude) {
  return where(x == 0, x, where(x < 0, -magnitude, magnitude));
}

// From here on exp(-x) is lost in rounding and x - 1 is exact. exp(x) / 2 is then taken as
// exp(x - 1) * e / 2, which is finite for as long as the true result is.
inline constexpr double kLargeExponent = 64;
inline constexpr double kHalfE = std::numbers::e / 2;

inline Expr sinhOfPositive(const Expr& x) {
  const Expr large = x > kLargeExponent;
  const Expr t = expm1(where(large, x - 1, x));
  return where(large, t * kHalfE, 0.5 * (t + t / (t + 1)));
}

inline Expr coshOfPositive(const Expr& x) {
  const Expr large = x > kLargeExponent;
  const Expr t = exp(where(large, x - 1, x));
  return where(large, t * kHalfE, 0.5 * t + 0.5 / t);
}

/// log1p(argument), or log(2x) where x is so large that they are equal and x * x might overflow.
inline Expr log1pOrLogOfTwice(const Expr& x, const Expr& argument) {
  const Expr large = x > 1e18;
  return log1p(where(large, x, argument)) + where(large, std::numbers::ln2, 0);
}

inline Expr asinhOfPositive(const Expr& x) {
  return log1pOrLogOfTwice(x, x + x * x / (1 + sqrt(1 + x * x)));
}

inline Expr acoshOfOnePlus(const Expr& t) {
  // The product under the root is positive again below -2, where the result must stay NaN.
  return log1pOrLogOfTwice(t, t + sqrt(t * abs(t + 2) + minimum(t, 0)));
}

}  // namespace weft::formula

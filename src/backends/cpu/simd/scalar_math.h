// The primitives that no CPU has vector instructions for, one element at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>

#include "ir/elementwise/polynomials.h"

namespace weft::cpu::scalar {

/// In doubles, which is exact for int32 and quicker than the integer divider.
inline int32_t floorDiv(int32_t a, int32_t b) {
  if (b == 0) return 0;
  return static_cast<int32_t>(static_cast<int64_t>(std::floor(static_cast<double>(a) / b)));
}

inline int32_t mod(int32_t a, int32_t b) {
  return b == 0 ? 0 : static_cast<int32_t>(a - int64_t{floorDiv(a, b)} * b);
}

inline int64_t floorDiv(int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

inline int64_t mod(int64_t a, int64_t b) {
  const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <std::signed_integral T>
T pow(T base, T exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  using Bits = std::make_unsigned_t<T>;
  Bits result = 1;
  auto factor = static_cast<Bits>(base);
  for (auto bits = static_cast<Bits>(exponent); bits != 0; bits >>= 1, factor *= factor) {
    if ((bits & 1) != 0) result *= factor;
  }
  return static_cast<T>(result);
}

inline double mod(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

inline float mod(float a, float b) {
  // While the quotient has few enough bits, its product with b is exact in a double.
  const double quotient = std::floor(static_cast<double>(a) / b);
  if (std::abs(quotient) < 0x1p28 && std::isfinite(b)) {
    return std::copysign(static_cast<float>(a - quotient * b), b);
  }
  return static_cast<float>(mod(double{a}, double{b}));
}

inline double sigmoid(double x) {
  const double decayed = std::exp(-std::abs(x));
  return (x < 0 ? decayed : 1) / (1 + decayed);
}

// Below -40 both GELUs are 0, and an infinite x must not be multiplied by that.

inline double gelu(double x) {
  return 0.5 * std::erfc(-x / std::numbers::sqrt2) * std::max(x, -40.0);
}

inline double geluTanh(double x) {
  const auto [linear, cubic] = polynomial::kGeluLogit;
  return sigmoid(x * (linear + cubic * x * x)) * std::max(x, -40.0);
}

}  // namespace weft::cpu::scalar

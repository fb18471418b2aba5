// The primitives that no CPU has vector instructions for, one element at a time.
#pragma once

#include <cmath>
#include <cstdint>

namespace weft::cpu::scalar {

/// In doubles, which is exact for int32 and quicker than the integer divider.
inline int32_t floorDiv(int32_t a, int32_t b) {
  if (b == 0) return 0;
  return static_cast<int32_t>(static_cast<int64_t>(std::floor(static_cast<double>(a) / b)));
}

inline int32_t mod(int32_t a, int32_t b) {
  return b == 0 ? 0 : static_cast<int32_t>(a - int64_t{floorDiv(a, b)} * b);
}

inline int32_t pow(int32_t base, int32_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint32_t result = 1;
  auto factor = static_cast<uint32_t>(base);
  for (auto bits = static_cast<uint32_t>(exponent); bits != 0; bits >>= 1, factor *= factor) {
    if ((bits & 1) != 0) result *= factor;
  }
  return static_cast<int32_t>(result);
}

inline float mod(float a, float b) {
  // While the quotient has few enough bits, its product with b is exact in a double.
  const double quotient = std::floor(static_cast<double>(a) / b);
  if (std::abs(quotient) < 0x1p28 && std::isfinite(b)) {
    return std::copysign(static_cast<float>(a - quotient * b), b);
  }
  const float rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(0.F, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace weft::cpu::scalar

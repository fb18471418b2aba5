// IEEE half-precision numbers, as files hold them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace weft {

struct Half {
  uint16_t bits;

  /// Ties go to the even one, and what is too large to infinity.
  static Half nearest(float value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const float magnitude = std::abs(value);
    if (std::isnan(value)) return {0x7e00};
    if (magnitude >= 0x1p16f) return {static_cast<uint16_t>(sign | 0x7c00)};
    const int exponent = std::ilogb(std::max(magnitude, 0x1p-14f));
    // The leading 1, and a carry from rounding, add themselves to the exponent's bits.
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return {static_cast<uint16_t>(sign | (((exponent + 14) << 10) + steps))};
  }

  explicit operator float() const {
    const uint32_t moved = (bits & 0x7fffU) << 13;  // To where a float has these fields.
    const float magnitude = moved >= 31U << 23 ? std::bit_cast<float>(moved | 255U << 23)
                            : moved < 1U << 23 ? static_cast<float>(bits & 1023) * 0x1p-24f
                                               : std::bit_cast<float>(moved) * 0x1p112f;
    return bits >> 15 != 0 ? -magnitude : magnitude;
  }
};

}  // namespace weft

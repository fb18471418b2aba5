// The order in which real elements are ranked and told apart.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace weft::cpu {

/// A number that sorts as the element does, with every NaN last and -0 equal to 0.
inline uint32_t sortKey(float x) {
  const auto bits = std::bit_cast<uint32_t>(x + 0.0F);
  const uint32_t flipped = bits ^ (-(bits >> 31) | 0x80000000U);
  return flipped | -static_cast<uint32_t>(std::isnan(x));
}

inline uint32_t sortKey(int32_t x) { return static_cast<uint32_t>(x) ^ 0x80000000U; }

inline uint32_t sortKey(bool x) { return static_cast<uint32_t>(x); }

}  // namespace weft::cpu

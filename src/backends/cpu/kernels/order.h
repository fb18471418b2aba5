// The order in which real elements are ranked and told apart.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

namespace weft::cpu {

/// A number that sorts as the element does, with every NaN last and -0 equal to 0.
template <std::floating_point T>
auto sortKey(T x) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr int kSign = 8 * sizeof(T) - 1;
  const auto bits = std::bit_cast<Bits>(x + T{0});
  const Bits flipped = bits ^ (-(bits >> kSign) | Bits{1} << kSign);
  return flipped | -static_cast<Bits>(std::isnan(x));
}

inline uint64_t sortKey(int64_t x) {
  return static_cast<uint64_t>(x) ^ uint64_t { 1 } << 63;
}

inline uint32_t sortKey(int32_t x) { return static_cast<uint32_t>(x) ^ 0x80000000U; }

inline uint32_t sortKey(bool x) { return static_cast<uint32_t>(x); }

}  // namespace weft::cpu

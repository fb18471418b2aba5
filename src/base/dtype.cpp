#include "base/dtype.h"

#include <bit>
#include <ostream>

#include "base/spellings.h"

namespace weft {
namespace {

/// The bits of the nearest 16-bit float that has so many bits of fraction.
template <int kFraction>
uint16_t nearestOf16Bits(double value) {
  constexpr int kBias = (1 << (14 - kFraction)) - 1;
  constexpr int kInfinity = (2 * kBias + 1) << kFraction;
  if (std::isnan(value)) return kInfinity | 1 << (kFraction - 1);
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::abs(value);
  const int exponent = std::max(std::ilogb(magnitude), 1 - kBias);
  if (exponent > kBias) return static_cast<uint16_t>(sign | kInfinity);
  // The leading 1, and a carry from rounding, add themselves to the exponent's bits.
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFraction - exponent)));
  return static_cast<uint16_t>(sign | (((exponent + kBias - 1) << kFraction) + steps));
}

}  // namespace

Float16::Float16(double value) : bits(nearestOf16Bits<10>(value)) {}

Float16::operator float() const {
  const uint32_t moved = (bits & 0x7fffU) << 13;  // To where a float has these fields.
  const float magnitude = moved >= 31U << 23 ? std::bit_cast<float>(moved | 255U << 23)
                          : moved < 1U << 23 ? static_cast<float>(bits & 1023) * 0x1p-24f
                                             : std::bit_cast<float>(moved) * 0x1p112f;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(double value) : bits(nearestOf16Bits<7>(value)) {}

BFloat16::operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

bool ExactNumber::isInt64() const {
  if (nearest_ == 0x1p63) return rest_ < 0;
  return nearest_ == std::trunc(nearest_) && std::abs(nearest_) <= 0x1p63;
}

int64_t ExactNumber::toInt64() const {
  const auto whole = detail::saturate<int64_t>(nearest_);
  return whole + (nearest_ == 0x1p63 ? std::min<int64_t>(rest_ + 1, 0) : rest_);
}

std::string_view nameOf(DType dtype) { return kDTypeTraits.at(static_cast<size_t>(dtype)).name; }

DType dtypeNamed(std::string_view name) {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kDTypeTraits.size()> names;
    std::ranges::transform(kDTypeTraits, names.begin(), &DTypeTraits::name);
    return names;
  }();
  return static_cast<DType>(placeOfName("dtype", kNames, name));
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << nameOf(dtype); }

}  // namespace weft

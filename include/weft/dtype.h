#pragma once

#include <weft/choice.h>

#include <complex>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace weft {

/// The type of a tensor's elements. Mixed operands take the highest of bool, int32, int64, float32,
/// float64 and complex64.
enum class DType : uint8_t {
  boolean,
  int32,
  float32,
  complex64,
  string,
  int64,
  float64,
  // These are for storage. Arithmetic widens them to int32 or float32.
  uint8,
  int8,
  int16,
  uint16,
  float16,
  bfloat16,
};

/// A dtype's name, as NumPy and tfjs spell it: "bool", "int32", "float32" and so on.
std::string_view nameOf(DType dtype);

/// The dtype that has this name.
DType dtypeNamed(std::string_view name);

std::ostream& operator<<(std::ostream& out, DType dtype);

/// Any C++ number, or a bool.
template <class T>
concept Number = std::is_arithmetic_v<T>;

/// An IEEE half-precision number. A conversion rounds to the nearest, and a tie to the even one.
struct Float16 {
  Float16() = default;
  explicit Float16(double value);
  operator float() const;

  uint16_t bits;
};

/// The first 16 bits of a float, rounded in the same way.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(double value);
  operator float() const;

  uint16_t bits;
};

namespace detail {

template <class... Types>
struct TypeList {
  template <class T>
  static constexpr int placeOf() {
    int place = 0;
    return ((std::same_as<T, Types> || (++place, false)) || ...) ? place : -1;
  }
};

/// In the order of `DType`.
using ElementTypes = TypeList<bool, int32_t, float, std::complex<float>, std::string, int64_t,
                              double, uint8_t, int8_t, int16_t, uint16_t, Float16, BFloat16>;

}  // namespace detail

/// One of the C++ types in which elements are stored.
template <class T>
concept Element = detail::ElementTypes::placeOf<T>() >= 0;

/// The dtype whose elements are stored as T.
template <Element T>
inline constexpr auto kDTypeOf = static_cast<DType>(detail::ElementTypes::placeOf<T>());

/// The type in which a value is stored unless another dtype is asked for: int32_t for any integer,
/// and float for any real number.
template <class T>
using DefaultElement = std::conditional_t<!Number<T> || std::same_as<T, bool>, T,
                                          std::conditional_t<std::integral<T>, int32_t, float>>;

/// Any C++ number, as an argument that must not be rounded: a double lacks some 64-bit integers.
class ExactNumber {
 public:
  template <std::convertible_to<double> T>
  ExactNumber(T number) : nearest_(static_cast<double>(number)) {
    if constexpr (std::integral<T> && sizeof(T) == sizeof(int64_t)) {
      if (nearest_ < 0x1p63) rest_ = static_cast<int64_t>(number) - static_cast<int64_t>(nearest_);
      if (nearest_ == 0x1p63) rest_ = static_cast<int64_t>(number - (uint64_t{1} << 63));
    }
  }

  double nearest() const { return nearest_; }

  /// Whether it is a whole number that int64 holds.
  bool isInt64() const;

  /// It is truncated and saturated, and NaN gives 0.
  int64_t toInt64() const;

 private:
  double nearest_;
  int64_t rest_ = 0;
};

namespace detail {

/// A number as a T, rounded once. To an integer it truncates and saturates, and NaN gives 0.
template <class T, class From>
T saturate(From value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (!Number<From>) {
    return saturate<T>(static_cast<float>(value));
  } else if constexpr (std::same_as<T, bool>) {
    return value != 0;
  } else if constexpr (std::integral<T> && std::integral<From>) {
    if (std::cmp_less(+value, +Limits::min())) return Limits::min();
    return std::cmp_greater(+value, +Limits::max()) ? Limits::max() : static_cast<T>(value);
  } else if constexpr (std::integral<T>) {
    if (value != value) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<T>(value);
  } else if constexpr (std::same_as<T, BFloat16> && std::same_as<From, int64_t>) {
    // The bits that a double drops still decide a tie, so the last one kept stands for them all.
    if (value >> 53 != value >> 63) value = (value & ~2047) | (((value & 2047) + 2047) & 2048);
    return T(static_cast<double>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace detail
}  // namespace weft

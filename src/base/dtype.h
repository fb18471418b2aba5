// The traits of dtypes, their promotion, and the conversions that define `cast`.
#pragma once

#include <weft/dtype.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {

struct DTypeTraits {
  enum class Kind : uint8_t { boolean, integer, floating, complex, string };

  std::string_view name;
  size_t bytes;
  Kind kind;
  DType widened;  ///< What arithmetic on it is done in.
  int rank;       ///< Of mixed operands, the highest gives the dtype.
};

/// In the order of `DType`.
inline constexpr auto kDTypeTraits = [] {
  using enum DTypeTraits::Kind;
  return std::to_array<DTypeTraits>({
      {"bool", 1, boolean, DType::boolean, 0},
      {"int32", 4, integer, DType::int32, 1},
      {"float32", 4, floating, DType::float32, 3},
      {"complex64", 8, complex, DType::complex64, 5},
      {"string", sizeof(std::string), string, DType::string, 6},
      {"int64", 8, integer, DType::int64, 2},
      {"float64", 8, floating, DType::float64, 4},
      {"uint8", 1, integer, DType::int32, 1},
      {"int8", 1, integer, DType::int32, 1},
      {"int16", 2, integer, DType::int32, 1},
      {"uint16", 2, integer, DType::int32, 1},
      {"float16", 2, floating, DType::float32, 3},
      {"bfloat16", 2, floating, DType::float32, 3},
  });
}();

constexpr const DTypeTraits& traitsOf(DType dtype) {
  return kDTypeTraits[static_cast<size_t>(dtype)];
}

constexpr size_t elementSize(DType dtype) { return traitsOf(dtype).bytes; }

/// What the address of an element must be a multiple of. A complex64 is moved as one number.
constexpr size_t alignmentOf(DType dtype) {
  return dtype == DType::string ? alignof(std::string) : elementSize(dtype);
}

constexpr bool isInteger(DType dtype) { return traitsOf(dtype).kind == DTypeTraits::Kind::integer; }
constexpr bool isFloating(DType dtype) {
  return traitsOf(dtype).kind == DTypeTraits::Kind::floating;
}

/// Whether it is bool, an integer or a float, of any width.
constexpr bool isReal(DType dtype) {
  return dtype == DType::boolean || isInteger(dtype) || isFloating(dtype);
}

/// Whether gradients flow through this dtype.
constexpr bool isContinuous(DType dtype) { return isFloating(dtype) || dtype == DType::complex64; }

constexpr DType widened(DType dtype) { return traitsOf(dtype).widened; }

/// Whether it is only for storage.
constexpr bool isNarrow(DType dtype) { return widened(dtype) != dtype; }

/// Whether it is bool, int32 or float32, which every backend computes on in 32 bits.
constexpr bool fitsInWord(DType dtype) {
  return dtype == DType::boolean || dtype == DType::int32 || dtype == DType::float32;
}

/// Whether it is int64 or float64.
constexpr bool isWide(DType dtype) { return dtype == DType::int64 || dtype == DType::float64; }

/// The dtype in which mixed operands are computed on. It is never a narrow one.
constexpr DType promote(DType a, DType b) {
  return widened(traitsOf(a).rank >= traitsOf(b).rank ? a : b);
}

namespace detail {

template <class F, class First, class... Rest>
decltype(auto) withTypeAmong(DType dtype, F& f, TypeList<First, Rest...> /*types*/) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != kDTypeOf<First>) return withTypeAmong(dtype, f, TypeList<Rest...>());
  }
  return f(First{});
}

}  // namespace detail

/// Calls `f` with a default value of the C++ type that stores `dtype`. If `Types` are given, it
/// must be one of them.
template <class... Types, class F>
decltype(auto) withElementType(DType dtype, F&& f) {
  using List =
      std::conditional_t<sizeof...(Types) == 0, detail::ElementTypes, detail::TypeList<Types...>>;
  return detail::withTypeAmong(dtype, f, List());
}

/// Calls `f` in the same way for any real dtype.
template <class F>
decltype(auto) withRealType(DType dtype, F&& f) {
  return withElementType<bool, int32_t, float, int64_t, double, uint8_t, int8_t, int16_t, uint16_t,
                         Float16, BFloat16>(dtype, f);
}

/// The lowest and highest value of an integer dtype.
inline std::array<int64_t, 2> limitsOf(DType dtype) {
  return withElementType<int32_t, int64_t, uint8_t, int8_t, int16_t, uint16_t>(
      dtype, []<class T>(T) {
        return std::array<int64_t, 2>{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
      });
}

/// A number as an element, as `cast` converts it.
template <Element T, class From>
T toElement(From value) {
  if constexpr (std::same_as<T, std::string>) {
    return {};
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return toElement<float>(value);
  } else if constexpr (std::same_as<From, ExactNumber>) {
    const bool isLarge = std::abs(value.nearest()) >= 0x1p53 && value.isInt64();
    return isLarge ? toElement<T>(value.toInt64()) : toElement<T>(value.nearest());
  } else {
    return detail::saturate<T>(value);
  }
}

template <Element T>
T fromDouble(double value) {
  return toElement<T>(value);
}

}  // namespace weft

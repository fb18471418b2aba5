// The sizes of dtypes, their promotion, and the conversions that define `cast`.
#pragma once

#include <weft/dtype.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {

/// Calls `f` with a default value of the C++ type that stores `dtype`.
template <class F>
decltype(auto) withElementType(DType dtype, F&& f) {
  switch (dtype) {
    case DType::boolean: return f(bool{});
    case DType::int32: return f(int32_t{});
    case DType::float32: return f(float{});
    case DType::complex64: return f(std::complex<float>{});
    default: return f(std::string{});
  }
}

inline size_t elementSize(DType dtype) {
  static constexpr std::array kSizes{sizeof(bool), sizeof(int32_t), sizeof(float),
                                     sizeof(std::complex<float>), sizeof(std::string)};
  return kSizes[static_cast<size_t>(dtype)];
}

/// Whether programs can compute on this dtype.
inline bool isReal(DType dtype) { return dtype <= DType::float32; }

/// Whether gradients flow through this dtype.
inline bool isContinuous(DType dtype) {
  return dtype == DType::float32 || dtype == DType::complex64;
}

/// The dtype that mixed operands take.
inline DType promote(DType a, DType b) { return std::max(a, b); }

/// A number as an element: int32 truncates and saturates, and takes NaN as 0.
template <Element T>
T fromDouble(double value) {
  if constexpr (std::same_as<T, int32_t>) {
    return detail::saturate<int32_t>(value);
  } else if constexpr (std::same_as<T, bool>) {
    return value != 0;
  } else if constexpr (std::same_as<T, std::string>) {
    return {};
  } else {
    return static_cast<float>(value);
  }
}

}  // namespace weft

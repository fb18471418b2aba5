// The types in which the real dtypes are summed and multiplied.
#pragma once

#include <weft/buffer.h>

#include "base/dtype.h"
#include "base/fail.h"

namespace weft::cpu {

/// A total of Ts while it grows: double keeps a long sum accurate, and unsigned wraps.
template <class T>
using RunningTotal =
    std::conditional_t<std::floating_point<T>, double,
                       std::conditional_t<std::same_as<T, int64_t>, uint64_t, uint32_t>>;

/// A total of Ts as it is stored.
template <class T>
using StoredTotal = std::conditional_t<std::same_as<T, bool>, int32_t, T>;

/// A product of floats with its exponent set apart. Otherwise one part could overflow while another
/// reaches zero, and give NaN for as plain a thing as a range from 0.
struct ScaledProduct {
  struct Partial {
    double factor;
    int64_t exponent;
  };
  static constexpr Partial kEmpty{1, 0};

  static Partial partials(Partial a, Partial b) {
    const Partial product{a.factor * b.factor, a.exponent + b.exponent};
    const double magnitude = std::abs(product.factor);
    const bool isExtreme = magnitude > 0x1p400 || magnitude < 0x1p-400;
    if (!isExtreme || std::isinf(magnitude)) return product;
    int more = 0;
    const double factor = std::frexp(product.factor, &more);
    return {factor, product.exponent + more};
  }

  static double valueOf(Partial partial) {
    const auto exponent = static_cast<int>(std::clamp<int64_t>(partial.exponent, -2000, 2000));
    return exponent == 0 ? partial.factor : std::ldexp(partial.factor, exponent);
  }
};

/// A sum of Ts while it grows, for which only the whole has to fit.
template <class T>
using WideSum =
    std::conditional_t<std::floating_point<T>, double,
                       std::conditional_t<std::same_as<T, int64_t>, __int128_t, int64_t>>;

/// An integer that doesn't fit is an error of `op`'s.
template <class T>
void storeSums(std::string_view op, const WideSum<T>* sums, int64_t count, T* out) {
  bool fit = true;
  for (int64_t i = 0; i < count; ++i) {
    out[i] = static_cast<T>(sums[i]);
    if constexpr (std::integral<T>) fit &= out[i] == sums[i];
  }
  if (fit) return;
  fail(op, "a total doesn't fit in {}; cast to {} first", kDTypeOf<T>,
       std::same_as<T, int32_t> ? DType::int64 : DType::float64);
}

/// Calls `f` with a typed pointer to the elements of a buffer that is real and not narrow.
template <class F>
decltype(auto) withRealElements(const HostBuffer& buffer, const F& f) {
  return withElementType<bool, int32_t, int64_t, double, float>(
      buffer.dtype(), [&]<class T>(T) -> decltype(auto) { return f(buffer.data<T>()); });
}

}  // namespace weft::cpu

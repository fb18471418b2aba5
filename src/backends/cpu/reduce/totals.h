// The types in which the real dtypes are summed and multiplied.
#pragma once

#include <weft/buffer.h>

#include "base/dtype.h"

namespace weft::cpu {

/// A total of Ts while it grows: double keeps a long sum accurate, and unsigned wraps.
template <class T>
using RunningTotal =
    std::conditional_t<std::floating_point<T>, double,
                       std::conditional_t<std::same_as<T, int64_t>, uint64_t, uint32_t>>;

/// A total of Ts as it is stored.
template <class T>
using StoredTotal = std::conditional_t<std::same_as<T, bool>, int32_t, T>;

/// Calls `f` with a typed pointer to the elements of a bool, int32 or float32 buffer.
template <class F>
decltype(auto) withRealElements(const HostBuffer& buffer, const F& f) {
  if (buffer.dtype() == DType::boolean) return f(buffer.data<bool>());
  if (buffer.dtype() == DType::int32) return f(buffer.data<int32_t>());
  return f(buffer.data<float>());
}

}  // namespace weft::cpu

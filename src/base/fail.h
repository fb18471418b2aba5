// Throwing errors whose messages hold shapes and dtypes.
#pragma once

#include <fmt/core.h>
#include <weft/dtype.h>
#include <weft/error.h>
#include <weft/shape.h>

#include <string_view>

namespace weft {
namespace detail {

template <class T>
const T& printable(const T& value) {
  return value;
}
inline std::string printable(const Shape& shape) { return toString(shape); }
inline std::string_view printable(DType dtype) { return nameOf(dtype); }

[[noreturn]] void failWith(std::string_view subject, std::string_view format,
                           fmt::format_args args);

}  // namespace detail

/// Throws an `Error` that reads "subject: cause".
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view subject, std::string_view format,
                                                 const Args&... args) {
  [&](const auto&... values) {
    detail::failWith(subject, format, fmt::make_format_args(values...));
  }(detail::printable(args)...);
  __builtin_unreachable();
}

}  // namespace weft

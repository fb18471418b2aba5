// What stands in a tensor's square brackets: `x[2]`, `x[{Range{1, -1}, ellipsis, 0}]`.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace weft {

/// NumPy's `begin:end:step`. A bound that is left out is as far as the axis goes, so `Range{}` is
/// all of it. A negative one counts from the end, and one that is out of range is clamped.
struct Range {
  std::optional<int64_t> begin = {};
  std::optional<int64_t> end = {};
  int64_t step = 1;
};

/// A position, which drops its axis, or a `Range`, `newAxis` or `ellipsis`.
struct Subscript {
  enum class Kind : uint8_t { position, range, newAxis, ellipsis };

  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr Subscript(T position)
      : kind(Kind::position),
        range{std::in_range<int64_t>(+position) ? static_cast<int64_t>(position) : INT64_MAX} {}
  constexpr Subscript(const Range& given) : kind(Kind::range), range(given) {}
  constexpr explicit Subscript(Kind given) : kind(given) {}

  Kind kind;
  Range range;
};

/// A new axis of length 1.
inline constexpr Subscript newAxis(Subscript::Kind::newAxis);

/// All of each axis that no other subscript speaks for.
inline constexpr Subscript ellipsis(Subscript::Kind::ellipsis);

}  // namespace weft

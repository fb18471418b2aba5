#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft {

inline constexpr int kMaxRank = 16;
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

namespace detail {

/// A vector, array or span of int64_t.
template <class List>
concept Int64List = std::is_convertible_v<const List&, std::span<const int64_t>>;

}  // namespace detail

/// The length of each axis, outermost first. It reads like a vector of int64_t.
class Shape {
 public:
  using value_type = int64_t;
  using const_iterator = const int64_t*;

  Shape() = default;
  Shape(std::span<const int64_t> lengths);
  template <detail::Int64List Lengths>
  Shape(const Lengths& lengths) : Shape(std::span<const int64_t>(lengths)) {}
  Shape(std::initializer_list<int64_t> lengths) : Shape(std::span(lengths)) {}
  Shape(const std::vector<int>& lengths);

  int rank() const { return rank_; }
  size_t size() const { return static_cast<size_t>(rank_); }
  bool empty() const { return rank_ == 0; }

  /// The product of the lengths of the axes in [first, last).
  int64_t elements(int first, int last) const {
    int64_t count = 1;
    for (int axis = first; axis < last; ++axis) count *= (*this)[axis];
    return count;
  }
  int64_t elements() const {
    int64_t count = 1;
    for (const int64_t length : *this) count *= length;
    return count;
  }

  /// A negative axis counts from the end, and one that is out of range is an error.
  int64_t operator[](int axis) const { return lengths_[placeOf(axis)]; }
  int64_t& operator[](int axis) { return lengths_[placeOf(axis)]; }
  const int64_t* begin() const { return lengths_.data(); }
  const int64_t* end() const { return lengths_.data() + rank_; }

  /// Adds an innermost axis.
  void append(int64_t length);

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (size_t axis = 0; axis < a.size(); ++axis) {
      if (a.lengths_[axis] != b.lengths_[axis]) return false;
    }
    return true;
  }

 private:
  size_t placeOf(int axis) const {
    const auto place = static_cast<size_t>(axis < 0 ? axis + rank_ : axis);
    if (place >= size()) refuseAxis(axis);
    return place;
  }
  [[noreturn, gnu::cold]] void refuseAxis(int axis) const;

  int rank_ = 0;
  std::array<int64_t, kMaxRank> lengths_{};
};

/// A shape as it stands in messages: "[2,3]".
std::string toString(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// One number for each of the first axes of a tensor: alone, in braces, or as a list or a Shape.
class PerAxis : public std::vector<int64_t> {
 public:
  PerAxis() = default;
  PerAxis(int64_t first) : vector{first} {}
  PerAxis(std::initializer_list<int64_t> numbers) : vector(numbers) {}
  template <detail::Int64List List>
  PerAxis(const List& numbers) : vector(numbers.begin(), numbers.end()) {}
  PerAxis(const std::vector<int>& numbers);
};

/// One axis, several, or by default all. A negative axis counts from the end.
/// `{}` is the default; only an empty vector or span means no axis.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : list_(std::in_place, 1, axis) {}
  Axes(std::same_as<bool> auto keepDims) = delete;  // `sum(x, true)` would fold axis 1.
  Axes(std::initializer_list<int64_t> axes) : list_(std::in_place, axes) {}
  Axes(std::span<const int64_t> axes) : list_(std::in_place, axes.begin(), axes.end()) {}
  template <detail::Int64List List>
  Axes(const List& axes) : Axes(std::span<const int64_t>(axes)) {}
  Axes(const std::vector<int>& axes);

  /// The axes as given, or nothing for the default.
  const std::optional<std::vector<int64_t>>& list() const { return list_; }

 private:
  std::optional<std::vector<int64_t>> list_;
};

}  // namespace weft

#pragma once

#include <weft/dtype.h>

#include <initializer_list>
#include <variant>
#include <vector>

namespace weft {

/// Values as they are written in source code: a number, a bool, a string, or braces around more.
class Literal {
 public:
  using List = std::vector<Literal>;
  /// A number is a double, unless it is an integer that a double might round.
  using Value = std::variant<List, double, bool, std::complex<float>, std::string, int64_t>;

  Literal() = default;
  Literal(std::initializer_list<Literal> items) : value_(std::in_place_type<List>, items) {}
  template <Number T>
  Literal(T number)
      : value_(static_cast<std::conditional_t<std::same_as<T, bool>, bool, double>>(number)) {
    if constexpr (std::integral<T> && sizeof(T) == sizeof(int64_t)) {
      const auto whole = static_cast<int64_t>(number);
      if (std::cmp_equal(whole, number) && whole >> 53 != whole >> 63) value_ = whole;
    }
  }
  explicit Literal(std::same_as<List> auto items) : value_(std::move(items)) {}
  Literal(std::complex<float> number) : value_(number) {}
  Literal(const char* text) : value_(std::string(text)) {}
  Literal(std::string text) : value_(std::move(text)) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

}  // namespace weft

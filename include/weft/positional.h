// An op's options one by one, as tfjs takes them: the first five fields of its struct, in order.
// Braces in the place of the first must still mean the struct. So this form is a template, which
// loses a tie, and a first option that is a number or a bool is one that `{}` doesn't match.
#pragma once

#include <weft/dtype.h>

#include <utility>

namespace weft::detail {

struct NoOption {};

template <size_t Index>
NoOption pick() {
  return {};
}

template <size_t Index, class First, class... Rest>
auto pick(const First& first, const Rest&... rest) {
  if constexpr (Index == 0) {
    return first;
  } else {
    return detail::pick<Index - 1>(rest...);
  }
}

template <class Options, size_t Index>
auto defaultOption() {
  return Options().withFields([](const auto&... fields) { return detail::pick<Index>(fields...); });
}

template <class T>
struct WrittenOut {
  template <Number Given>
    requires(std::floating_point<T> ||
             (std::integral<Given> && std::same_as<Given, bool> == std::same_as<T, bool>))
  WrittenOut(Given given) : value(static_cast<T>(given)) {}
  operator T() const { return value; }

  T value;
};

template <class Options, size_t Index>
struct Option {
  using Field = decltype(defaultOption<Options, Index>());
  using Type = std::conditional_t<Index == 0 && Number<Field>, WrittenOut<Field>, Field>;
};

template <class Options, size_t... Index>
Options firstFields(std::index_sequence<Index...> /*places*/, const auto&... given) {
  return {detail::pick<Index>(given...)...};
}

template <class Options, class... Given>
Options optionsOf(const Given&... given) {
  constexpr size_t kCount = ((std::same_as<Given, NoOption> ? 0 : 1) + ...);
  return firstFields<Options>(std::make_index_sequence<kCount>(), given...);
}

}  // namespace weft::detail

#define WEFT_OPTION(O, index) const typename weft::detail::Option<O, index>::Type& option##index
#define WEFT_LATER_OPTION(O, index) WEFT_OPTION(O, index) = weft::detail::defaultOption<O, index>()
#define WEFT_OPTIONS_ONE_BY_ONE(O)                                                              \
  WEFT_OPTION(O, 0), WEFT_LATER_OPTION(O, 1), WEFT_LATER_OPTION(O, 2), WEFT_LATER_OPTION(O, 3), \
      WEFT_LATER_OPTION(O, 4)
#define WEFT_OPTIONS_AS_STRUCT(O) \
  weft::detail::optionsOf<O>(option0, option1, option2, option3, option4)

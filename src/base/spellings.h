// The strings that stand for an enumeration's values.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace weft {

/// What `spellingsOf(Enum)` gives: names in the order of the enumeration. Those after the first
/// `values` go round it again.
template <size_t Count>
struct Spellings {
  std::string_view argument;  ///< What an error is about.
  std::array<std::string_view, Count> names;
  size_t values = Count;
};

/// The place of a name among `names`. Any other is an error that lists them.
size_t placeOfName(std::string_view argument, std::span<const std::string_view> names,
                   std::string_view name);

template <class Enum>
Enum enumNamed(std::string_view name) {
  static constexpr auto kAll = spellingsOf(Enum{});
  return static_cast<Enum>(placeOfName(kAll.argument, kAll.names, name) % kAll.values);
}

template <class Enum>
std::string_view spellingOf(Enum value) {
  return spellingsOf(value).names.at(static_cast<size_t>(value));
}

}  // namespace weft

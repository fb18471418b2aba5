#include "base/spellings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"

namespace weft {

size_t placeOfName(std::string_view argument, std::span<const std::string_view> names,
                   std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(argument, "'{}' is not one of {}", name, fmt::to_string(fmt::join(names, ", ")));
  }
  return static_cast<size_t>(found - names.begin());
}

}  // namespace weft

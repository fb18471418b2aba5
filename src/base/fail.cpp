#include "base/fail.h"
#include <fmt/format.h>

namespace weft {

Error::Error(std::string_view subject, std::string_view cause)
    : std::runtime_error(fmt::format("{}: {}", subject, cause)) {}

void detail::failWith(std::string_view subject, std::string_view format, fmt::format_args args) {
  throw Error(subject, fmt::vformat(format, args));
}

}  // namespace weft

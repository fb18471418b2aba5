#pragma once

#include <stdexcept>
#include <string_view>

namespace weft {

/// What Weft throws. The message reads "subject: cause", where the subject is an op or a file.
class Error : public std::runtime_error {
 public:
  Error(std::string_view subject, std::string_view cause);
};

}  // namespace weft

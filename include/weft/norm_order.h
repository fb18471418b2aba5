#pragma once

#include <weft/dtype.h>

#include <string>
#include <variant>

namespace weft {

/// Which norm: 1, 2, an infinity of either sign, "euclidean" or "fro".
struct NormOrder {
  template <Number T>
  NormOrder(T power) : value(static_cast<double>(power)) {}
  NormOrder(const char* name);
  NormOrder(std::string name);

  std::variant<double, std::string> value;
};

}  // namespace weft

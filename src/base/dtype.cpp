#include "base/dtype.h"

#include <array>
#include <ostream>

#include "base/fail.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 5> kNames{"bool", "int32", "float32", "complex64", "string"};

}  // namespace

std::string_view nameOf(DType dtype) { return kNames.at(static_cast<size_t>(dtype)); }

DType dtypeNamed(std::string_view name) {
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    fail("dtype", "'{}' is not one of bool, int32, float32, complex64 and string", name);
  }
  return static_cast<DType>(found - kNames.begin());
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << nameOf(dtype); }

}  // namespace weft

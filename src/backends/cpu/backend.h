#pragma once

namespace weft::cpu {

inline constexpr const char* kName = "cpu";

}  // namespace weft::cpu

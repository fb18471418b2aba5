// What each fuzz target defines, and may use.
#pragma once

#include <weft/weft.h>

#include <string_view>

namespace weft::fuzz {

/// Gives the bytes to Weft. It may throw an `Error`; any other exception is a finding.
void consume(std::string_view bytes);

/// Reports a finding unless a promise is kept.
void require(bool isKept, std::string_view promise);

}  // namespace weft::fuzz

// What the readers of JSON have in common.
#pragma once

#include <exception>
#include <string_view>

namespace weft {

/// Throws if the text has a zero byte, which the parser would take for its end.
void expectJsonText(std::string_view text, std::string_view source);

/// The message of one of the JSON library's errors, without its identifier in brackets.
std::string_view causeInJson(const std::exception& error);

}  // namespace weft

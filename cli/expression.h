#pragma once

#include <map>

#include "value.h"

namespace weft::cli {

using Inputs = std::map<std::string, Value, std::less<>>;

/// Whether an expression could refer to an input of this name.
bool isName(std::string_view text);

/// The value of an expression. docs/command.md has the grammar.
Value evaluate(std::string_view expression, const Inputs& inputs);

}  // namespace weft::cli

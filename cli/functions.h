// The ops that an expression can name.
#pragma once

#include <set>

#include "value.h"

namespace weft::cli {

const std::set<std::string_view>& functionNames();

/// Calls an op with tfjs's argument order and defaults. `isWide` is as for `callExactly`.
Value callFunction(std::string_view name, Value::List values, bool isWide);

}  // namespace weft::cli

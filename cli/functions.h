// The ops that an expression can name.
#pragma once

#include "value.h"

namespace weft::cli {

bool isFunction(std::string_view name);

/// Calls an op with tfjs's argument order and defaults.
Tensor callFunction(std::string_view name, Value::List arguments);

}  // namespace weft::cli

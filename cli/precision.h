// The dtypes that an op's arguments are read in, so that no digits are lost on the way to it.
#pragma once

#include <functional>

#include "value.h"

namespace weft::cli {

bool isFloat(DType dtype);

/// Whether it is int64 or float64.
bool has64Bits(DType dtype);

/// Whether float32 is too short for it: it has 64 bits, or is int32 with a value past 2^24.
bool needsFloat64(const Tensor& x);

/// A tensor that was read from JSON with its dtype kept.
Value valueOfJson(const Tensor& exact);

/// Calls an op by the rules in docs/command.md. `isWide` says that the expression has something of
/// 64 bits in it.
Value callExactly(std::string_view op, const Value::List& values, bool isWide,
                  const std::function<Value(Arguments&)>& function);

}  // namespace weft::cli

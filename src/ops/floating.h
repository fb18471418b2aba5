// Arguments of ops that compute in float32 or float64.
#pragma once

#include <weft/elementwise.h>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "eager/node.h"
#include "ir/arguments.h"

namespace weft {

/// A real argument as float32, unless it is float64.
inline Tensor floatArgument(std::string_view op, std::string_view argument, const Tensor& x) {
  expectReal(op, argument, TensorAccess::node(op, x)->dtype());
  return cast(x, promote(x.dtype(), DType::float32));
}

/// The same, for one that has to broadcast to `shape`.
inline Tensor floatArgument(std::string_view op, std::string_view argument, const Tensor& x,
                            const Shape& shape) {
  if (!broadcastsTo(x.shape(), shape)) {
    fail(op, "argument '{}' of shape {} does not broadcast to {}", argument, x.shape(), shape);
  }
  return floatArgument(op, argument, x);
}

/// Checks a setting such as an epsilon.
inline void expectAtLeastZero(std::string_view op, std::string_view name, double value) {
  if (value < 0 || !std::isfinite(value)) {
    fail(op, "{} must be finite and at least 0, but is {}", name, value);
  }
}

}  // namespace weft

// Ops by name, with attributes: the way in for `runKernel` and for JavaScript.
#pragma once

#include "eager/apply.h"

namespace weft {

/// Whether `runKernel` knows this name on every backend.
bool isKernel(std::string_view name);

/// The op of this name. It is an error if there is none.
const ir::OpType& opTypeToRun(std::string_view name);

/// The inputs as `apply` takes them, where an optional one of shape [0] is left out. So
/// are the last ones, if they are optional and missing.
Tensors withEmptyAsAbsent(const ir::Schema& schema, Tensors inputs);

/// An optional input as `runKernel` takes it: if it has no value, a tensor of shape [0].
inline Tensor orAbsent(const Tensor& x) { return withAbsentAsEmpty({x})[0]; }

}  // namespace weft

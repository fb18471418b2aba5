// The dtypes and shapes of any op's results, from those of its inputs alone.
#pragma once

#include <weft/backend.h>

#include "backends/kernel.h"

namespace weft {

/// Checks the arguments as running the op would. A composed op is followed through its parts, on a
/// backend that computes nothing. The answer is empty if that needs a value, or a length that
/// depends on one.
std::optional<ir::ResultTypes> inferResults(ir::OpRef op, ir::Types inputs);

/// If this is that backend, and the op has an `infer`, a kernel that does no more than call it.
const KernelFactory* inferringKernel(const Backend& backend, const ir::OpType& type);

}  // namespace weft

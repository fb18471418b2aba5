// Running one kernel now, on tensors.
#pragma once

#include <weft/backend.h>

#include "backends/kernel.h"
#include "eager/rules.h"

namespace weft {

/// Stores the inputs, in one pass where they have something in common.
void computeInputs(TensorSpan inputs);

/// Prepares a built-in kernel, and runs it into new tensors, which are added to `results`. It
/// returns false if the kernel doesn't take these inputs.
bool launch(Backend& backend, const KernelFactory& factory, ir::OpRef op, TensorSpan inputs,
            Results& results);

/// Runs a program's own kernel.
Results launch(Backend& backend, const KernelFunction& kernel, ir::OpRef op, TensorSpan inputs);

}  // namespace weft

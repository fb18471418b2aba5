// Kernels for real numbers that have a counterpart for complex64.
#pragma once

#include "eager/rules.h"

namespace weft {

/// What `runKernel` runs in a kernel's place when an input is complex64. The tape records the ops
/// that it is made of, and not the kernel.
void addComplexKernel(std::string_view name, ComposedKernel kernel);
std::shared_ptr<const ComposedKernel> findComplexKernel(std::string_view name, TensorSpan inputs);

}  // namespace weft

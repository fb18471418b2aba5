// Kernels for real numbers that have a counterpart for complex64.
#pragma once

#include <weft/kernel.h>

namespace weft {

/// What `runKernel` runs in a kernel's place when an input is complex64. The tape records the ops
/// that it is made of, and not the kernel.
void addComplexKernel(std::string_view name, ComposedKernel kernel);

}  // namespace weft

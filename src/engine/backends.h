// The current backend, and the registration that comes before the first op.
#pragma once

#include <weft/backend.h>

namespace weft {

/// Registers the built-in backends, kernels and gradients. It is defined in src/setup.
void registerBuiltins();

/// Calls `registerBuiltins`, the first time.
void ensureBuiltins();

Backend& currentBackend();

/// Where a kernel runs if the current backend lacks it.
Backend& cpuBackend();

}  // namespace weft

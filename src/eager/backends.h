// The current backend, and the registration that comes before the first op.
#pragma once

#include <weft/backend.h>

#include "base/dtype.h"

namespace weft {

/// Registers the built-in backends, kernels and gradients. src/setup writes it.
void registerBuiltins();

/// Calls `registerBuiltins`, the first time.
void ensureBuiltins();

Backend& currentBackend();

/// Makes a backend the current one, for this thread alone and for as long as it lives.
class BackendScope {
 public:
  explicit BackendScope(Backend& backend);
  BackendScope(const BackendScope&) = delete;
  BackendScope& operator=(const BackendScope&) = delete;
  ~BackendScope();

 private:
  Backend* previous_;
};

/// Where a kernel runs if the current backend lacks it.
Backend& cpuBackend();

/// The home of buffers that have no elements, such as placeholders. It is never current.
Backend& nowhere();

/// Whether a backend may be given this dtype at all: one written for tfjs's five would misread it.
inline bool knows(const Backend& backend, DType dtype) {
  return backend.limits().knowsAllDTypes || !(isNarrow(dtype) || isWide(dtype));
}

}  // namespace weft

// The current backend, and the registration that comes before the first op.
#pragma once

#include <weft/backend.h>

#include <atomic>

#include "base/dtype.h"

namespace weft {

/// Registers the built-in backends, kernels and gradients. src/setup writes it.
void registerBuiltins();

/// Calls `registerBuiltins`, the first time.
void ensureBuiltins();

/// Where a kernel runs if the current backend lacks it.
Backend& cpuBackend();

namespace detail {
inline constinit std::atomic<Backend*> chosenBackend = nullptr;
inline constinit thread_local Backend* scopedBackend = nullptr;

/// Chooses the CPU, unless another thread has just made a choice.
[[gnu::cold]] Backend& chooseFirstBackend();
}  // namespace detail

inline Backend& currentBackend() {
  if (detail::scopedBackend != nullptr) return *detail::scopedBackend;
  Backend* chosen = detail::chosenBackend.load(std::memory_order_acquire);
  return chosen != nullptr ? *chosen : detail::chooseFirstBackend();
}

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

/// The home of buffers that have no elements, such as placeholders. It is never current.
Backend& nowhere();

/// Whether a backend may be given this dtype at all: one written for tfjs's five would misread it.
inline bool knows(const Backend& backend, DType dtype) {
  return backend.limits().knowsAllDTypes || !(isNarrow(dtype) || isWide(dtype));
}

}  // namespace weft

// Timing kernels for `profile`.
#pragma once

#include <weft/backend.h>

#include <chrono>

namespace weft {

/// Times one kernel for the `profile` that this thread is in, if it is in one.
class KernelTimer {
 public:
  explicit KernelTimer(Backend& backend) : backend_(backend) {
    if (active()) start();
  }

  bool active() const { return session_ != nullptr; }

  /// Call it only if `active`, while the kernel's outputs are alive.
  void record(std::string_view name, int64_t outputSize) const;

 private:
  friend struct ProfileSession;
  friend bool isProfiling();

  void start();

  static inline thread_local struct ProfileSession* session_ = nullptr;
  Backend& backend_;
  std::chrono::steady_clock::time_point start_;
};

/// Whether this thread is in a `profile`.
inline bool isProfiling() { return KernelTimer::session_ != nullptr; }

}  // namespace weft

#pragma once

#include <chrono>

namespace weft {

// Long enough to bridge the gap between two ops, short enough not to starve another process.
inline constexpr std::chrono::microseconds kSpinTime{100};

/// Spins for at most kSpinTime, and returns whether the condition came true.
template <class Condition>
bool spinUntil(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (condition()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace weft

// Waiting briefly for another thread, without going to sleep.
#pragma once

#include <chrono>
#include <thread>

namespace weft {

// Long enough to bridge the gap between two ops, short enough not to starve another process.
inline constexpr std::chrono::microseconds kSpinTime{100};

// A wait for work that lasts longer than this may mean that its giver is queued for the same core.
inline constexpr std::chrono::microseconds kSpinTimeBeforeYield{5};

enum class Awaiting {
  work,    ///< The thread is spare, so it offers its core to any other.
  result,  ///< It keeps its core: another process might not give that back for milliseconds.
};

/// Spins for at most kSpinTime, and returns whether the condition came true.
template <class Condition>
bool spinUntil(const Condition& condition, Awaiting awaiting = Awaiting::work) {
  if (condition()) return true;
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    for (int i = 0; i < 64; ++i) {
      if (condition()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    const auto spent = std::chrono::steady_clock::now() - start;
    if (spent >= kSpinTime) return false;
    if (awaiting == Awaiting::work && spent >= kSpinTimeBeforeYield) std::this_thread::yield();
  }
}

}  // namespace weft

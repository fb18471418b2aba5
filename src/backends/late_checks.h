// Checks of values that are on a device. Reading those waits for the device, so a graph's run puts
// the checks off until it has queued all its work.
#pragma once

#include <functional>
#include <vector>

namespace weft {

/// While one lives, it collects this thread's checks. A kernel that adds one goes on with values
/// that may be bad, so it must be safe with any, and nothing may be read before `run` has passed.
class LateChecks {
 public:
  using Check = std::function<void()>;

  LateChecks();
  LateChecks(const LateChecks&) = delete;
  LateChecks& operator=(const LateChecks&) = delete;
  ~LateChecks();

  static bool areCollected();

  /// Runs it at once, unless checks are collected.
  static void add(Check check);

  /// Runs all that this thread has put off. A backend calls it before it reads from its device.
  static void runAll();

  /// Runs them in order. One that throws stays the first, and so throws again the next time.
  void run();

  size_t count() const { return checks_.size(); }
  size_t passed() const { return passed_; }

 private:
  LateChecks* outer_;
  std::vector<Check> checks_;
  size_t passed_ = 0;
};

}  // namespace weft

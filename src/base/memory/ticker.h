#pragma once

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <optional>

namespace weft {

/// A thread that calls a function once a second, until that returns false. It then uses no CPU
/// until it is woken again.
class Ticker {
 public:
  /// `tick` is called with `mutex` held.
  Ticker(std::mutex& mutex, bool (*tick)()) : mutex_(mutex), tick_(tick) {}

  /// Call it with the mutex held. If the system has no thread to give, the next call tries again.
  void wake();

  /// Ends the thread for good. Call it without the mutex.
  void stop();

 private:
  void run();

  std::mutex& mutex_;
  bool (*tick_)();
  std::condition_variable signal_;
  std::optional<pthread_t> thread_;
  bool isAwake_ = false;
  bool isStopped_ = false;
};

}  // namespace weft

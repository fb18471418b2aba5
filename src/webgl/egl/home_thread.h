#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace weft::webgl {

/// The thread that runs others' tasks, in the order in which they came. A GL context is current on
/// one thread, so giving it its own serves every caller and never disturbs a context that the
/// program has.
///
/// A driver must not be at work while `exit` tears its libraries down. So this thread rests, with
/// its queue as it is, once the threads that gave it tasks have ended. `exit` ends its caller's
/// thread before anything else.
class HomeThread {
 public:
  /// It is never destroyed.
  static HomeThread& instance();

  /// As `Context` has them.
  void run(const std::function<void()>& task);
  void post(std::function<void()> task, int64_t bytes);

  /// From now on, it calls `finish` before it rests. Call it inside a task.
  void setFinish(std::function<void()> finish) { finish_ = std::move(finish); }

  /// From now on, it works only while a caller waits for it.
  void dismissClients();

 private:
  struct Task {
    std::function<void()> function;
    int64_t bytes;
  };

  /// Keeps the thread from resting for as long as it lives, by being counted.
  class Claim {
   public:
    explicit Claim(int& count);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    int& count_;
  };

  HomeThread();
  /// Whether the caller is this thread. In a child of fork, it throws.
  bool isHome() const;
  bool isClaimed() const { return waiters_ > 0 || (clients_ > 0 && !areClientsDismissed_); }
  void awaitRestUnlessClaimed(std::unique_lock<std::mutex>& lock);
  [[noreturn]] void serve();

  const pid_t process_;
  std::function<void()> finish_ = [] {};

  std::mutex mutex_;
  std::condition_variable toHome_;
  std::condition_variable toCallers_;
  std::deque<Task> queue_;
  std::atomic<int64_t> queuedBytes_ = 0;
  int clients_ = 0;  ///< Live threads that have given it a task.
  int waiters_ = 0;
  bool areClientsDismissed_ = false;
  bool isResting_ = false;

  std::thread thread_;
};

}  // namespace weft::webgl

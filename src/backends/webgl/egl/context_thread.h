#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace weft::webgl {

/// The thread that runs others' tasks, in the order in which they came. A GL context is current on
/// one thread, so giving it its own serves every caller and never disturbs a context that the
/// program has.
///
/// A driver must not be at work while `exit` tears its libraries down. `atexit` comes too late for
/// what a driver set up after that call, but `exit` ends its caller's thread before anything else.
/// So this thread rests, with its queue as it is, once the threads that gave it tasks have ended,
/// and closes if one was the main thread.
class ContextThread {
 public:
  /// It is never destroyed.
  static ContextThread& instance();

  /// As `Context` has them.
  void run(const std::function<void()>& task);
  void post(std::function<void()> task, int64_t bytes);

  /// From now on, it calls `finish` before it rests. Call it inside a task.
  void setFinish(std::function<void()> finish) { finish_ = std::move(finish); }

  /// As `Context::whenIdle`.
  void whenIdle(std::function<void()> task) { whenIdle_ = std::move(task); }

  /// Waits for the task in progress. No other will run: `post` drops them, and `run` throws.
  void close();

 private:
  struct Task {
    std::function<void()> function;
    int64_t bytes;
  };

  /// Keeps the thread from resting for as long as it lives.
  class Claim {
   public:
    explicit Claim(bool closesAtEnd = false);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    const bool closesAtEnd_;
  };

  ContextThread();
  /// Whether the caller is this thread. In a child of fork, it throws.
  bool isCurrent() const;
  bool isClaimed() const { return claims_ > 0 && !closer_; }
  void awaitRestUnlessClaimed(std::unique_lock<std::mutex>& lock);
  [[noreturn]] void refuseAtExit() const;
  [[noreturn]] void serve();

  const pid_t process_;
  std::function<void()> finish_ = [] {};
  std::function<void()> whenIdle_ = [] {};

  std::mutex mutex_;
  std::condition_variable toHome_;
  std::condition_variable toCallers_;
  std::deque<Task> queue_;
  std::atomic<int64_t> queuedBytes_ = 0;
  int claims_ = 0;  ///< Of live threads that have given it a task, and of calls that wait.
  std::optional<std::thread::id> closer_;  ///< Who closed it.
  bool isResting_ = false;

  std::thread thread_;
};

}  // namespace weft::webgl

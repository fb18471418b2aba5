// Running a kernel's tasks on several threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "base/shape.h"

namespace weft {

int threadCount();
void setThreadCount(int count);

/// One thread's source of task numbers. It works through its own share first, so that a repeated
/// job finds its data in the same core's cache, and then takes from the shares of slower threads.
class TaskQueue {
 public:
  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  TaskQueue(std::span<Share> shares, size_t own) : shares_(shares), own_(own) {}

  std::optional<int64_t> next() {
    for (; passed_ < shares_.size(); ++passed_) {
      Share& share = shares_[(own_ + passed_) % shares_.size()];
      if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
      const int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
      if (task < share.end) return task;
    }
    return std::nullopt;
  }

 private:
  std::span<Share> shares_;
  size_t own_;
  size_t passed_ = 0;
};

/// A task that one of the pool's threads does, as often as it is started, while its owner does
/// something else. That keeps the number of busy threads to `threadCount()`.
class BackgroundTask {
 public:
  struct State {
    std::function<void()> task;
    std::atomic<bool> isRunning = false;
  };

  /// The task must not throw. It may share out work of its own.
  explicit BackgroundTask(std::function<void()> task) : state_{std::move(task)} {}
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask() { finish(); }

  /// Returns false if there is one thread only, or if a background task is running: only one at a
  /// time can.
  bool start();
  bool isRunning() const { return state_.isRunning; }

  /// Takes the busy thread's place in the pool, until the task returns.
  void finish();

 private:
  State state_;
};

namespace detail {
void runTasks(int64_t count, const std::function<void(TaskQueue&)>& worker);
}

/// Calls `worker(queue)` on this thread and maybe others; between them the queues yield each task
/// below `count` once. An exception from any of them is thrown here.
template <class Worker>
void runTasks(int64_t count, const Worker& worker) {
  detail::runTasks(count, std::cref(worker));
}

/// The elements of plain work below which sharing it out costs more than it saves.
inline constexpr int64_t kElementsPerTask = 16384;

/// The items for each task: about `least` or more, and such that every thread gets as many. Kernels
/// then split a tensor at the same places, and each core keeps its part in its own cache.
int64_t evenGrain(int64_t count, int64_t least);

/// Calls `body(begin, end)` on ranges that cover [0, count), where an item is `weight` elements.
template <class Body>
void parallelFor(int64_t count, int64_t weight, const Body& body) {
  const int64_t grain = evenGrain(count, ceilDiv(kElementsPerTask, std::max<int64_t>(weight, 1)));
  runTasks(ceilDiv(count, grain), [&](TaskQueue& queue) {
    while (const auto task = queue.next()) {
      body(*task * grain, std::min(count, (*task + 1) * grain));
    }
  });
}

}  // namespace weft

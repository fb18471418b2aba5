// Models run here, one at a time and in the order of their calls, while JavaScript goes on. Their
// results are pending tensors: they have a dtype and a shape at once, and reading them waits.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "eager/node.h"
#include "runtime/foresight.h"

namespace weft::addon {

using runtime::Work;
using ResultTypes = std::vector<ir::TensorType>;

/// Only the JavaScript thread adds to it. Any thread may read its tensors.
class RunQueue : public std::enable_shared_from_this<RunQueue> {
 public:
  using Done = std::function<void(Tensors results, std::exception_ptr error)>;

  /// Whether a tensor still waits for a run.
  static bool isPending(const Tensor& x);

  /// Whether it was to come from a run that failed. Using it throws that error.
  static bool hasFailed(const Tensor& x);

  bool isIdle() const { return finished_ == added_; }

  /// Gives pending tensors of these types. It first waits if too much is in the queue already.
  Tensors add(Work work, Tensors inputs, const ResultTypes& types);

  /// For results whose types aren't known. `done` must not throw, and any thread may call it.
  void add(Work work, Tensors inputs, Done done);

  /// Calls `ready` once a pending tensor has its elements or its error, perhaps at once.
  void whenReady(const Tensor& x, std::function<void()> ready);

  void finish() { waitFor(added_); }

  /// Cancels all runs, and ends the thread. Nothing may be added afterwards.
  void stop();

 private:
  struct Run;
  struct Awaited;

  void push(std::shared_ptr<Run> run);
  /// Until so many runs have finished. Rather than wake the thread, it does one itself.
  void waitFor(uint64_t count);
  void runFirst(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Run>> runs_;  ///< The first may be under way.
  bool isRunning_ = false;
  int64_t bytes_ = 0;  ///< In the inputs and the pending results of those runs.
  uint64_t added_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  std::atomic<bool> isStopped_ = false;
  std::thread thread_;
};

}  // namespace weft::addon

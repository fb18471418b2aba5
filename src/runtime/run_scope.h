// What a caller may ask of the graphs that its thread runs: to stop, and to report on each step.
#pragma once

#include <weft/error.h>

#include <atomic>
#include <chrono>

#include "runtime/graph.h"

namespace weft::runtime {

struct Cancelled : Error {
  Cancelled() : Error("model", "the run was cancelled") {}
};

/// While one lives, it applies to this thread.
class RunScope {
 public:
  using Clock = std::chrono::steady_clock;
  /// Told of each step of an executor, and of each node that runs eagerly and has no subgraph. Only
  /// a step comes with its inputs.
  using Observer = std::function<void(const Graph::Node& node, Clock::time_point start,
                                      std::span<const Array> inputs)>;

  /// What is null is as in the enclosing scope.
  explicit RunScope(const std::atomic<bool>* cancel, const Observer* observer = nullptr)
      : previous_(current_) {
    if (cancel != nullptr) current_.cancel = cancel;
    if (observer != nullptr) current_.observer = observer;
  }
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  ~RunScope() { current_ = previous_; }

  /// Graphs call it before each node. A loop that runs no graph must call it too.
  static void throwIfCancelled() {
    if (current_.cancel != nullptr && current_.cancel->load(std::memory_order_relaxed)) {
      throw Cancelled();
    }
  }

  static const Observer* observer() { return current_.observer; }

 private:
  struct Requests {
    const std::atomic<bool>* cancel;
    const Observer* observer;
  };

  static inline thread_local Requests current_{};
  Requests previous_;
};

}  // namespace weft::runtime

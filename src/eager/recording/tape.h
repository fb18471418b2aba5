// The record of a function's ops, from which gradients are worked out.
#pragma once

#include <weft/gradients.h>

#include "eager/node.h"
#include "eager/rules.h"

namespace weft {

/// One step of the record.
struct TapeEntry {
  std::variant<ir::AnyOp, GradientFunction> op;  ///< Or the gradient of a step that is no op.
  Tensors inputs;
  Tensors outputs;
};

class StepLog;

class Tape {
  /// A thread with no recording of its own `helps`: it records for the others.
  enum class Mode { helps, records, pauses };

 public:
  using Steps = std::vector<std::shared_ptr<const TapeEntry>>;

  /// Whether an op on this tensor has to be recorded.
  static bool watches(const Tensor& x) {
    if (TensorAccess::trace(x) == 0) return false;
    return mode_ == Mode::records || (mode_ == Mode::helps && isOnLiveTape(x));
  }

  static bool isRecording() { return mode_ == Mode::records; }

  /// Adds a step, and makes the tape watch its `outputs`.
  static void record(ir::OpRef op, Tensors inputs, std::span<Tensor> outputs);
  static void record(GradientFunction gradient, Tensors inputs, std::span<Tensor> outputs);

  /// Stops recording for as long as it lives, while an op that has its own gradient runs others.
  class Pause {
   public:
    explicit Pause(bool pause = true) : previous_(mode_) {
      if (pause) mode_ = Mode::pauses;
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { mode_ = previous_; }

   private:
    Mode previous_;
  };

  /// Records for as long as it lives. Recordings nest, and then share their steps.
  class Recording {
   public:
    Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

    /// The same value under a new name on the tape, so that its gradient is its own.
    static Tensor watch(const Tensor& x);

    /// Ends it, and returns its steps. An enclosing recording goes on, and sees the backward pass.
    Steps finish();

   private:
    void end();

    std::shared_ptr<StepLog> own_;  ///< Null if it shares that of an enclosing recording.
    StepLog* previousLog_;
    Mode previousMode_;
    size_t start_ = 0;
  };

 private:
  static bool isOnLiveTape(const Tensor& x);

  static inline thread_local Mode mode_ = Mode::helps;
};

}  // namespace weft

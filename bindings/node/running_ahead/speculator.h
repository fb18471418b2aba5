// tfjs's JavaScript takes about as long between a model's kernels as they take themselves. But a
// model repeats its calls, and the shapes of their results are then known. So a call that has been
// seen before returns at once, and runs from the queue while JavaScript goes on.
#pragma once

#include <unordered_map>

#include "running_ahead/call_queue.h"

namespace weft::addon {

/// Work on a tensor of no more elements doesn't wait for the queue, unless it comes from there.
inline constexpr int64_t kTinyInput = 64;

class Speculator {
 public:
  Speculator(Handles& handles, CallQueue& queue) : handles_(handles), queue_(queue) {}

  enum class Verdict : uint8_t { answered, run, runAndLearn };

  /// Answers the call on the wire and puts it in the queue, if it can and that is worth it.
  /// Otherwise the call's inputs are ready when this returns.
  Verdict consider(std::span<double> wire, const Kernel& kernel) {
    return streak_ < kStreak ? Verdict::run : lookUp(wire, kernel);
  }

  /// Takes note of a call that was run at once.
  void note(Verdict verdict, const Kernel& kernel, const Tensors& inputs, const Attrs& attrs,
            const Tensors& outputs);

  /// JavaScript has needed a value, and so could not have gone on.
  void interrupt() {
    streak_ = 0;
    queue_.finish();
  }

 private:
  /// So many large calls with no interruption are likely to be followed by more.
  static constexpr int kStreak = 3;

  struct Known {
    std::vector<double> pattern;  ///< Its key points into this.
    KnownCall call;
    bool isLarge;
    size_t wireLength;
  };

  Verdict lookUp(std::span<double> wire, const Kernel& kernel);
  void answer(const KnownCall& call, std::span<double> wire);

  Handles& handles_;
  CallQueue& queue_;
  std::unordered_map<std::string_view, Known> known_;
  int streak_ = 0;
  std::vector<double> pattern_;
  std::vector<int64_t> inputs_;
};

}  // namespace weft::addon

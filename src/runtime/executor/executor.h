// Running a traced graph on the CPU: prepared kernels, one after another, in one arena.
#pragma once

#include "runtime/executor/binding.h"

namespace weft::runtime {

/// One thread at a time may use it. Between runs it holds no arena.
class Executor {
 public:
  Executor(const Graph& graph, ConstantFolder& folder);

  /// It throws `ValuesNeeded` if the graph doesn't hold for these.
  Tensors run(const Tensors& inputs);

 private:
  void plan(const Tensors& inputs);
  void placeIn(std::byte* arena);
  void holdInput(int index, const Tensor& x);
  void runStep(const Step& step, std::byte* arena);
  void runMovingStep(const Step& step, std::byte* arena);
  void runWatchedStep(const Step& step, std::byte* arena);
  Tensor resultAt(const Place& place, const Tensors& inputs) const;

  const Graph& graph_;
  BoundValues values_;
  Binding binding_;
  std::vector<BoundValuePtr> inputs_;
  bool isPlanned_ = false;
  Steps steps_;
  size_t arenaBytes_ = 0;
  const std::byte* viewedArena_ = nullptr;

  // For each storage.
  std::vector<HostBuffer*> buffers_;              ///< Where its elements are in this run.
  std::vector<std::optional<HostBuffer>> views_;  ///< Of the arena.
  std::vector<BufferPtr> owned_;

  std::vector<int> ownedForOneRun_;
  Arrays arrays_;  ///< For each operand.
};

}  // namespace weft::runtime

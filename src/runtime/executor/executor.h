// Running a traced graph on the CPU: prepared kernels, one after another, in one arena.
#pragma once

#include "runtime/executor/binding.h"

namespace weft::runtime {

/// One thread at a time may use it. Between runs it holds no arena.
class Executor {
 public:
  Executor(const Graph& graph, ConstantFolder& folder) : binding_(graph, folder) {}

  /// It throws `ValuesNeeded`, before it computes anything, if the graph doesn't hold for these.
  Tensors run(const Tensors& inputs);

 private:
  /// Where a storage's elements are in this run.
  struct Held {
    HostBuffer* buffer = nullptr;
    std::optional<HostBuffer> view = {};  ///< Of the arena.
    BufferPtr owned = {};
  };

  void plan(ir::Types inputs);
  void placeIn(std::byte* arena);
  void hold(int storage, const Tensor& x);
  void runStep(int index, std::span<Array> inputs, std::byte* arena);
  Tensor resultAt(const Place& place, const Tensors& inputs) const;

  Binding binding_;
  std::vector<ir::TensorType> inputTypes_;
  bool isPlanned_ = false;
  Steps steps_;
  size_t arenaBytes_ = 0;
  const std::byte* viewedArena_ = nullptr;
  std::vector<Held> held_;
  std::vector<int> heldForOneRun_;
  Arrays arrays_;  ///< The inputs of every step, end to end.
};

}  // namespace weft::runtime

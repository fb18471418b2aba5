#pragma once

#include "runtime/device/device_executor.h"
#include "runtime/executor/executor.h"
#include "runtime/passes/passes.h"

namespace weft::runtime {

/// A traced graph, optimised for the backend that was current. Many threads may run it at once.
class Executable {
 public:
  /// The folder must outlive it.
  Executable(Graph traced, ConstantFolder& folder, Rounding rounding = Rounding::asTraced);

  /// It throws `ValuesNeeded` if the graph doesn't hold for these shapes.
  Tensors run(const Tensors& inputs) const;

  const Graph& graph() const { return graph_; }

 private:
  Graph graph_;
  ConstantFolder& folder_;
  bool isForCpu_;
  std::optional<DeviceExecutor> device_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Executor>> idle_;
};

}  // namespace weft::runtime

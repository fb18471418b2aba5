// Runs a graph on a built-in device, which owns its memory and queues its work.
#pragma once

#include <weft/backend.h>

#include "runtime/graph.h"

namespace weft::runtime {

/// Many threads may run one at once.
class DeviceExecutor {
 public:
  static bool isFor(const Backend& backend);

  /// Fuses the graph, which must outlive it, as far as the device allows.
  DeviceExecutor(Graph& graph, Backend& device);

  /// It waits for the device only to check indices that were computed there, and only at the end.
  Tensors run(const Tensors& inputs) const;

 private:
  Tensors runStep(const Graph::Node& node, Tensors inputs) const;

  const Graph& graph_;
  Backend& device_;
  std::vector<bool> isForCpu_;  ///< For each value.
};

}  // namespace weft::runtime

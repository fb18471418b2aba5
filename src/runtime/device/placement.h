// Which nodes of a device's graph run on the CPU.
#pragma once

#include <weft/backend.h>

#include "runtime/graph.h"

namespace weft::runtime {

bool isHeldBy(const Backend& device, DType dtype);

/// Whether the device holds the dtypes of all that a node reads and gives.
bool holdsAllOf(const Backend& device, const Graph& graph, const Graph::Node& node);

/// For each value, whether the CPU should compute it though the device could. That is so of the
/// masks between ops on int64 ids: on the device, they would have to be read back.
std::vector<bool> valuesForTheCpu(const Backend& device, const Graph& graph);

/// Whether a node gives one of the values that are marked. Those past the list's end are not.
bool givesAnyOf(const Graph::Node& node, const std::vector<bool>& values);

}  // namespace weft::runtime

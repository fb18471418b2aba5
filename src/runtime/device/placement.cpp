#include "runtime/device/placement.h"

#include "eager/backends.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"

namespace weft::runtime {
namespace {

/// For each value, whether light work on constants and on inputs that aren't float32 gives it. Such
/// inputs mostly come from main memory. Any other op that gives floats starts a model's real work.
std::vector<bool> valuesNearTheHost(const Graph& graph) {
  std::vector<bool> isNear(graph.values.size(), true);
  const auto isFloat = [&](ValueId id) { return graph.values[id].type.dtype == DType::float32; };
  for (const ValueId id : graph.inputs) {
    if (id != kNoValue) isNear[id] = !isFloat(id);
  }
  for (const Graph::Node& node : graph.nodes) {
    const bool readsNear =
        std::ranges::all_of(node.inputs, [&](ValueId id) { return id == kNoValue || isNear[id]; });
    const bool isLight = node.is<ir::Primitive>() != nullptr || node.is<ir::Reshape>() != nullptr;
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) isNear[id] = readsNear && (isLight || !isFloat(id));
    }
  }
  return isNear;
}

}  // namespace

bool isHeldBy(const Backend& device, DType dtype) {
  return knows(device, dtype) && device.holds(dtype);
}

bool holdsAllOf(const Backend& device, const Graph& graph, const Graph::Node& node) {
  const auto isHeld = [&](ValueId id) {
    return id == kNoValue || isHeldBy(device, graph.values[id].type.dtype);
  };
  return std::ranges::all_of(node.inputs, isHeld) && std::ranges::all_of(node.outputs, isHeld);
}

std::vector<bool> valuesForTheCpu(const Backend& device, const Graph& graph) {
  const std::vector<bool> isNear = valuesNearTheHost(graph);
  std::vector<bool> isForCpu(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (holdsAllOf(device, graph, *node) && !givesAnyOf(*node, isForCpu)) continue;
    for (const ValueId id : node->inputs) {
      if (id != kNoValue) isForCpu[id] = isNear[id];
    }
  }
  return isForCpu;
}

bool givesAnyOf(const Graph::Node& node, const std::vector<bool>& values) {
  return std::ranges::any_of(node.outputs, [&](ValueId id) {
    return id != kNoValue && id < std::ssize(values) && values[id];
  });
}

}  // namespace weft::runtime

#include "ir/elementwise/map.h"
#include "runtime/passes/passes.h"

namespace weft::runtime {

void foldConstants(Graph& graph, ConstantFolder& folder) {
  const auto isToFold = [&](ValueId id) {
    return id != kNoValue && graph.values[id].known == Known::constant &&
           !graph.values[id].constant.defined();
  };
  std::vector<bool> isRead(graph.values.size());
  std::vector<bool> isReadByOthers(graph.values.size());  // Than element-wise ops.
  const auto read = [&](std::span<const ValueId> ids, bool isElementwise) {
    for (const ValueId id : ids) {
      if (!isToFold(id)) continue;
      isRead[id] = true;
      if (!isElementwise) isReadByOthers[id] = true;
    }
  };
  read(graph.outputs, false);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto* primitive = node->is<ir::Primitive>();
    if (const ValueId result = primitive != nullptr ? node->outputs[0] : kNoValue;
        isToFold(result) && primitive->shape && isRead[result] && !isReadByOthers[result]) {
      graph.values[result].known = Known::fixed;
    }
    if (std::ranges::none_of(node->outputs, isToFold)) read(node->inputs, primitive != nullptr);
  }

  std::vector<ValueId> wanted;
  for (ValueId id = 0; id < std::ssize(isRead); ++id) {
    if (isRead[id] && isToFold(id)) wanted.push_back(id);
  }
  if (wanted.empty()) return;
  Tensors folded = folder.valuesOf(graph, wanted);
  for (size_t i = 0; i < wanted.size(); ++i)
    graph.values[wanted[i]].constant = std::move(folded[i]);
  removeDeadNodes(graph);
}

}  // namespace weft::runtime

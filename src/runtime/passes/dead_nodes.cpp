#include "runtime/passes/passes.h"

namespace weft::runtime {

void removeDeadNodes(Graph& graph) {
  std::vector<bool> isGiven(graph.values.size());
  for (size_t id = 0; id < isGiven.size(); ++id) isGiven[id] = graph.values[id].constant.defined();
  const std::vector<bool> needed = nodesNeeded(graph, graph.outputs, isGiven);
  size_t place = 0;
  std::erase_if(graph.nodes, [&](const Graph::Node& /*node*/) { return !needed[place++]; });

  const std::vector<int> uses = useCountsOf(graph);
  for (size_t id = 0; id < uses.size(); ++id) {
    if (uses[id] == 0) graph.values[id].constant = {};
  }
}

}  // namespace weft::runtime

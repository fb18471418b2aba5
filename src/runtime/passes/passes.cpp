#include "runtime/passes/passes.h"

namespace weft::runtime {

void optimize(Graph& graph, ConstantFolder& folder) {
  removeDeadNodes(graph);
  foldConstants(graph, folder);
}

}  // namespace weft::runtime

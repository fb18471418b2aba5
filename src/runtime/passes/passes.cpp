#include "runtime/passes/passes.h"

namespace weft::runtime {

void optimize(Graph& graph, ConstantFolder& folder, Rounding rounding) {
  if (rounding == Rounding::mayChange) {
    removeDeadNodes(graph);
    keepChannelsLast(graph);
    fuseEpilogues(graph);
  }
  mergeDuplicates(graph);
  foldConstants(graph, folder);
}

}  // namespace weft::runtime

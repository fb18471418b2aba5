#include "runtime/passes/passes.h"

#include "eager/backends.h"

namespace weft::runtime {

void optimize(Graph& graph, ConstantFolder& folder, Rounding rounding) {
  if (rounding == Rounding::mayChange) {
    removeDeadNodes(graph);
    fusePatterns(graph);
    keepChannelsLast(graph);
    fusePatterns(graph);  // A norm over the channels is one over the last axis only now.
    if (&currentBackend() == &cpuBackend()) {
      fuseIntegerProducts(graph);
      keepWeightsSmall(graph);
    }
    fuseEpilogues(graph);
  }
  mergeDuplicates(graph);
  foldConstants(graph, folder);
}

}  // namespace weft::runtime

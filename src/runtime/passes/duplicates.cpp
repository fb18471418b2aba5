#include <fmt/format.h>

#include "runtime/passes/passes.h"
#include "runtime/passes/rewriter.h"

namespace weft::runtime {

void mergeDuplicates(Graph& graph) {
  std::unordered_map<std::string, ValueId> seen;
  Rewriter::sweep(graph, [&](const Rewriter& values, const Graph::Node& node) {
    std::string identity = identityOf(node);
    for (const ValueId id : node.inputs) {
      const bool isGiven = id != kNoValue && values[id].constant.defined();
      identity += isGiven ? "\n" + identityOf(values[id].constant) : fmt::format("\n#{}", id);
    }
    const auto [first, isNew] = seen.try_emplace(std::move(identity), node.outputs[0]);
    return isNew ? kNoValue : first->second;
  });
}

}  // namespace weft::runtime

#include <unordered_map>

#include "formats/onnx/resolved_model.h"

namespace weft::onnx {

void sortNodes(std::vector<ResolvedNode>& nodes) {
  std::unordered_map<ValueIndex, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const ValueIndex output : nodes[i].outputs) producers[output] = i;
  }
  producers.erase(runtime::kNoValue);

  enum class State : uint8_t { waiting, open, placed };
  std::vector<State> states(nodes.size(), State::waiting);
  std::vector<ResolvedNode> sorted;
  sorted.reserve(nodes.size());
  // A depth-first search with a stack of its own, since a chain of nodes may be of any length.
  std::vector<size_t> stack;
  const auto visitProducers = [&](const ValueIndices& read) {
    for (const ValueIndex index : read) {
      const auto found = producers.find(index);
      if (found == producers.end()) continue;
      if (states[found->second] == State::open) {
        fail(subjectOf(nodes[found->second].origin), "it is part of a cycle");
      }
      if (states[found->second] == State::waiting) stack.push_back(found->second);
    }
  };
  for (size_t i = nodes.size(); i-- > 0;) stack.push_back(i);
  while (!stack.empty()) {
    const size_t top = stack.back();
    if (states[top] == State::waiting) {
      states[top] = State::open;
      visitProducers(nodes[top].inputs);
      for (const ResolvedGraph& subgraph : nodes[top].subgraphs) visitProducers(subgraph.captures);
      continue;
    }
    if (states[top] == State::open) sorted.push_back(std::move(nodes[top]));
    states[top] = State::placed;
    stack.pop_back();
  }
  nodes = std::move(sorted);
}

}  // namespace weft::onnx

// What the nodes of a graph or a function read, and an order to import them in. TensorFlow 1 writes
// a loop as a cycle of nodes, called a frame, that values enter and exit.
#pragma once

#include <unordered_map>

#include "formats/tfjs/graph/graph_def.h"

namespace weft::tfjs {

/// One output of a node.
struct Endpoint {
  size_t node;
  size_t index;
  std::string_view output;  ///< If it is not empty, `index` counts within the output of this name.
};

class Schedule {
 public:
  struct Step {
    std::vector<Endpoint> inputs;
    std::vector<size_t> controls;
    size_t frame = 0;        ///< 0 is outside any loop. An Enter and an Exit are inside theirs.
    size_t outputsRead = 0;  ///< One past the last that any node reads; 0 if none does.
  };

  /// It refuses nodes that share a name, read one that isn't there, or need their own output.
  explicit Schedule(const NodeDefs& nodes);

  /// Missing if no node has the name.
  std::optional<Endpoint> find(std::string_view input) const;

  std::vector<Step> steps;         ///< One for each node.
  std::vector<size_t> parents{0};  ///< For each frame, the one around it.
  /// Each node after what it reads, a NextIteration aside. `steps.size() + f` stands for the end of
  /// frame f, which comes after all that is inside it and before all that reads its Exits.
  std::vector<size_t> order;

 private:
  using Needs = std::vector<std::vector<size_t>>;

  void connect(size_t node);
  void sort(const Needs& needs);
  void findFrames(const Needs& needs);
  int depthOf(size_t frame) const;

  const NodeDefs& nodes_;
  std::unordered_map<std::string_view, size_t> places_;
};

}  // namespace weft::tfjs

// One sweep over a traced graph, in which a pass may put other nodes in the place of each.
#pragma once

#include <deque>

#include "runtime/graph.h"

namespace weft::runtime {

class Rewriter {
 public:
  /// For a node of one output: another value that is equal to it, or `kNoValue` to keep the node.
  /// The node's inputs have been rewritten already.
  using Rule = std::function<ValueId(Rewriter& graph, const Graph::Node& node)>;

  /// Nodes that nothing reads any more are removed.
  static void sweep(Graph& graph, const Rule& rule);

  /// Adds a node of one output, for the file's node that is being rewritten.
  ValueId add(ir::OpRef op, const ValueIds& inputs);
  ValueId addConstant(const Tensor& value);

  /// The reference lasts until the next `add`.
  const Graph::Value& operator[](ValueId id) const { return graph_.values[id]; }
  Shape shapeOf(ValueId id) const { return graph_.values[id].type.shape; }
  bool isConstant(ValueId id) const { return graph_.values[id].known == Known::constant; }
  int usesOf(ValueId id) const { return uses_[id]; }

  /// The node that computes a value, or null.
  const Graph::Node* anyProducer(ValueId id) const { return producers_[id]; }

  /// The node that computes a value, if there is one and it is of this definition.
  template <class Def>
  const Graph::Node* producer(ValueId id) const {
    const Graph::Node* node = id != kNoValue ? producers_[id] : nullptr;
    return node != nullptr && node->is<Def>() != nullptr ? node : nullptr;
  }

 private:
  explicit Rewriter(Graph& graph);
  void keep(Graph::Node node);

  Graph& graph_;
  std::deque<Graph::Node> nodes_;
  std::vector<const Graph::Node*> producers_;
  std::vector<int> uses_;
  std::shared_ptr<const Origin> origin_;
};

}  // namespace weft::runtime

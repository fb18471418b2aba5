// One sweep over a traced graph, in which a pass may put other nodes in the place of each.
#pragma once

#include <deque>
#include <utility>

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
  /// Adds a call that is traced for each shape, and whose one result has this type now.
  ValueId addLate(const Call& call, const ValueIds& inputs, ir::TensorType type);

  /// Like `add`, for a node that stands for another of the file's.
  ValueId addFor(const Graph::Node& other, ir::OpRef op, const ValueIds& inputs) {
    const auto own = std::exchange(origin_, other.origin);
    const ValueId result = add(op, inputs);
    origin_ = own;
    return result;
  }

  /// The reference lasts until the next `add`.
  const Graph::Value& operator[](ValueId id) const { return graph_.values[id]; }
  Shape shapeOf(ValueId id) const { return graph_.values[id].type.shape; }
  bool isConstant(ValueId id) const { return graph_.values[id].known == Known::constant; }
  int usesOf(ValueId id) const { return uses_[id]; }

  /// The node that computes a value, if there is one.
  const Graph::Node* producerOf(ValueId id) const {
    return id != kNoValue ? producers_[id] : nullptr;
  }

  /// The same, if it is of this definition.
  template <class Def>
  const Graph::Node* producer(ValueId id) const {
    const Graph::Node* node = producerOf(id);
    return node != nullptr && node->is<Def>() != nullptr ? node : nullptr;
  }

 private:
  explicit Rewriter(Graph& graph);
  void keep(Graph::Node node);
  ValueId addNode(ir::OpRef op, const ValueIds& inputs, Graph::Value value);

  Graph& graph_;
  std::deque<Graph::Node> nodes_;
  std::vector<const Graph::Node*> producers_;
  std::vector<int> uses_;
  std::shared_ptr<const Origin> origin_;
};

}  // namespace weft::runtime

// A graph with sizes: the type of each value, and a prepared kernel for each node.
#pragma once

#include "runtime/constants.h"
#include "runtime/executor/steps.h"

namespace weft::runtime {

class Binding {
 public:
  /// The graph's element-wise ops must have been fused. The arguments must outlive this.
  Binding(const Graph& graph, ConstantFolder& folder, BoundValues& values);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding();

  /// From now on, nodes that do the same to equal inputs are bound once for all of them, as those
  /// of a transformer's layers are.
  void shareAlikeNodes();

  /// Binds again the nodes whose inputs have changed. There is a value for each of the graph's
  /// inputs. It throws `ValuesNeeded` if the graph doesn't hold for these shapes.
  void bind(std::span<const BoundValuePtr> inputs);

  /// Appends its kernels, which stay valid until the next `bind`. If `source` isn't null, they all
  /// stand for that node.
  void addTo(Steps& steps, std::span<const int> inputs, const Graph::Node* source = nullptr);

  /// After `addTo`.
  Place outputAt(size_t index, Steps& steps) { return placeOf(graph_.outputs[index], steps); }

 private:
  struct BoundNode;
  struct Slot {
    const BoundValue* value = nullptr;  ///< Its node, or else `given_`, holds it.
    int storage = -1;
  };

  const BoundValue* valueOf(ValueId id) const {
    return id != kNoValue ? slots_[id].value : nullptr;
  }
  bool fits(const BoundNode& bound, const Graph::Node& node) const;
  std::shared_ptr<BoundNode> boundFor(size_t index);
  void prepare(const Graph::Node& node, BoundNode& bound);
  void bindCall(const Graph::Node& node, BoundNode& bound);
  void expandCall(const Graph::Node& node, BoundNode& bound);
  void addStep(const Graph::Node& node, const PreparedKernel& prepared, const Graph::Node& source,
               Steps& steps);
  Place placeOf(ValueId id, Steps& steps);

  const Graph& graph_;
  ConstantFolder& folder_;
  BoundValues& values_;
  std::vector<BoundValuePtr> given_;  ///< The inputs, and then the constants.
  std::vector<Slot> slots_;
  std::vector<std::shared_ptr<BoundNode>> nodes_;
  std::vector<size_t> firstAlike_;               ///< For each node, the first that does the same.
  std::unordered_map<size_t, size_t> boundNow_;  ///< Nodes, by a hash of that and their inputs.
};

}  // namespace weft::runtime

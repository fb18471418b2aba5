// A graph with sizes: the type of each value, and a prepared kernel for each node.
#pragma once

#include "runtime/constants.h"
#include "runtime/executor/steps.h"

namespace weft::runtime {

class Binding {
 public:
  /// The graph's element-wise ops must have been fused. Both arguments must outlive this.
  Binding(const Graph& graph, ConstantFolder& folder);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding();

  /// Prepares again the nodes whose inputs' types have changed, and says whether there were any.
  /// It throws `ValuesNeeded` if the graph doesn't hold for these shapes.
  bool bind(ir::Types inputs);

  /// Appends its kernels, which stay valid until the next `bind`, and returns its outputs.
  SmallVector<Place, 4> addTo(Steps& steps, std::span<const Place> inputs);

 private:
  struct Slot {
    ir::TensorType type;
    Tensor elements = {};  ///< If they are known.
    bool hasChanged = true;
    Place place = {};
  };
  struct BoundNode;

  void setType(ValueId id, const ir::TensorType& type, const Tensor& elements = {});
  void prepare(const Graph::Node& node, BoundNode& bound);
  void expandCall(const Graph::Node& node, BoundNode& bound);
  Place placeOf(ValueId id, Steps& steps);

  const Graph& graph_;
  ConstantFolder& folder_;
  std::vector<Slot> slots_;
  std::vector<BoundNode> nodes_;
  bool isBound_ = false;
};

}  // namespace weft::runtime

// A graph that is being built: a model's own, a loop's or a branch's.
#pragma once

#include "formats/tfjs/graph/graph_def.h"
#include "runtime/graph.h"

namespace weft::tfjs {

class Scope;

struct Value {
  Scope* scope = nullptr;
  runtime::ValueId id = runtime::kNoValue;
  /// Whether it comes by way of a Switch. On the side that is not taken, tensors are undefined.
  bool mayBeDead = false;
  bool hasEffect = false;  ///< Whether computing it does something, such as filling a table.
};

using Values = std::vector<Value>;

class Scope {
 public:
  explicit Scope(Scope* around = nullptr);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// A value of this scope or of one around it, as one of this scope. Constants and variables are
  /// copied in, so that they are folded and packed here. Any other becomes an input.
  Value see(const Value& value);

  /// A new input, which is given a value from around this scope.
  Value addInput(const Value& argument);

  /// The call runs after `gates`, which it is not given. If one of them is dead, or an input is and
  /// the node is no Merge, it doesn't run and its results are dead.
  Values addCall(const NodeDef& node, runtime::Call call, const Values& inputs, const Values& gates,
                 size_t outputCount);

  bool isConstant(const Value& value) const {
    return graph.values[value.id].known == runtime::Known::constant;
  }

  Scope* const parent;
  runtime::Graph graph;
  Values arguments;  ///< For each of the graph's inputs, a value of the parent.

 private:
  int depth_;
  std::map<runtime::ValueId, runtime::ValueId> seen_;  ///< By the parent's values.
};

}  // namespace weft::tfjs

// Turning the nodes of a graph, and of the functions that they call, into calls.
#pragma once

#include <deque>
#include <set>

#include "formats/tfjs/graph/control_flow.h"
#include "formats/tfjs/graph/schedule.h"

namespace weft::tfjs {

/// What the graph and the initializer of a model have in common.
struct SharedState {
  std::set<std::string_view> trainable;  ///< The constants that are to be variables.
  std::map<std::string_view, Variable> variables;
  std::map<std::string, Tensor> tables;
};

class Translator {
 public:
  /// The placeholders that `given` names become constants. All others become values that no node
  /// computes, and that are not yet among the graph's inputs.
  Translator(const GraphDef& graph, SharedState& shared,
             const std::map<std::string_view, Tensor>& given);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  ~Translator();

  /// The ops that have no row, since they are more than functions of tensors.
  static std::vector<std::string_view> structuralOps();

  runtime::Graph& graph() { return root_.graph; }

  /// The outputs of one of the graph's own nodes. One inside a loop has none.
  std::vector<runtime::ValueId> outputsOf(size_t node) const;

  const Schedule& schedule() const;

  struct Refusal {
    std::string text;
    std::optional<size_t> node;  ///< The place in `graph()` of what stands for it, if it is there.
  };
  std::vector<Refusal> refusals;

 private:
  class Body;

  /// A function's results, with its nodes added to this scope.
  Values call(const std::string& name, Scope& scope, const Values& arguments);
  void count(size_t parts);

  const GraphDef& source_;
  SharedState& shared_;
  const std::map<std::string_view, Tensor>& given_;
  Scope root_;
  std::vector<std::string_view> calling_;
  size_t parts_ = 0;
  std::unique_ptr<Body> top_;
};

}  // namespace weft::tfjs

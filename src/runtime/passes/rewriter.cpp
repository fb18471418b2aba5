#include "runtime/passes/rewriter.h"

#include <numeric>

#include "ir/absent.h"
#include "runtime/passes/passes.h"

namespace weft::runtime {

Rewriter::Rewriter(Graph& graph)
    : graph_(graph), producers_(graph.values.size()), uses_(useCountsOf(graph)) {}

void Rewriter::keep(Graph::Node node) {
  const Graph::Node& kept = nodes_.emplace_back(std::move(node));
  for (const ValueId id : kept.outputs) {
    if (id != kNoValue) producers_[id] = &kept;
  }
}

ValueId Rewriter::add(ir::OpRef op, const ValueIds& inputs) {
  SmallVector<ir::TensorType, 4> types;
  Known known = Known::constant;
  for (const ValueId id : inputs) {
    types.push_back(id != kNoValue ? graph_.values[id].type : ir::absentType());
    if (id == kNoValue) continue;
    const Graph::Value& input = graph_.values[id];
    known = std::max(known, input.hasFixedShape() ? input.known : Known::varying);
  }
  return addNode(op, inputs, {known, op.type().infer(op.parameters(), types)[0]});
}

ValueId Rewriter::addLate(const Call& call, const ValueIds& inputs, ir::TensorType type) {
  return addNode(call, inputs, {Known::varying, type});
}

ValueId Rewriter::addNode(ir::OpRef op, const ValueIds& inputs, Graph::Value value) {
  const ValueId result = graph_.add(std::move(value));
  producers_.push_back(nullptr);
  uses_.push_back(0);
  keep({ir::AnyOp(op), inputs, {result}, origin_});
  return result;
}

ValueId Rewriter::addConstant(const Tensor& value) {
  producers_.push_back(nullptr);
  uses_.push_back(0);
  return graph_.addConstant(value);
}

void Rewriter::sweep(Graph& graph, const Rule& rule) {
  Rewriter rewriter(graph);
  std::vector<ValueId> replacements(graph.values.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  const auto update = [&](std::span<ValueId> ids) {
    for (ValueId& id : ids) id = id != kNoValue ? replacements[id] : id;
  };
  for (Graph::Node& node : graph.nodes) {
    update(node.inputs);
    rewriter.origin_ = node.origin;
    const bool hasOneOutput = node.outputs.size() == 1 && node.outputs[0] != kNoValue;
    const ValueId replacement = hasOneOutput ? rule(rewriter, node) : kNoValue;
    if (replacement == kNoValue) {
      rewriter.keep(std::move(node));
    } else {
      replacements[node.outputs[0]] = replacement;
      rewriter.uses_[replacement] += rewriter.uses_[node.outputs[0]];
    }
  }
  update(graph.outputs);
  graph.nodes.assign(std::make_move_iterator(rewriter.nodes_.begin()),
                     std::make_move_iterator(rewriter.nodes_.end()));
  removeDeadNodes(graph);
}

}  // namespace weft::runtime

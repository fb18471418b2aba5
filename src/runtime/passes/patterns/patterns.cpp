#include "runtime/passes/patterns/patterns.h"

#include <fmt/format.h>

#include <map>

#include "base/dtype.h"
#include "eager/apply.h"
#include "ir/arrange/reshape.h"
#include "runtime/interpreter.h"
#include "runtime/passes/passes.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace patterns {
namespace {

/// Some nodes as a graph of their own. Its inputs are all the other values that they read.
class Region {
 public:
  Region(const Rewriter& outer, const Graph::Node& root, std::span<const ValueId> inner)
      : outer_(outer), inner_(inner) {
    addNode(root);
    graph.outputs = {renamed_.at(root.outputs[0])};
  }

  Graph graph;
  ValueIds operands;
  std::string identity = "Region";

 private:
  void addNode(const Graph::Node& node) {
    Graph::Node copy = node;
    for (ValueId& id : copy.inputs) id = valueFor(id);
    for (ValueId& id : copy.outputs) {
      if (id != kNoValue) id = renamed_[id] = graph.add({});
    }
    identity += '\n' + identityOf(node);
    for (const ValueId id : copy.inputs) identity += fmt::format(" {}", id);
    graph.nodes.push_back(std::move(copy));
  }

  ValueId valueFor(ValueId id) {
    if (id == kNoValue) return id;
    if (renamed_.contains(id)) return renamed_[id];
    if (std::ranges::count(inner_, id) > 0) {
      addNode(*outer_.producerOf(id));
      return renamed_[id];
    }
    operands.push_back(id);
    identity += "\ninput";
    return renamed_[id] = graph.addInput();
  }

  const Rewriter& outer_;
  std::span<const ValueId> inner_;
  std::map<ValueId, ValueId> renamed_;
};

/// It would hide the nodes before it from a pattern.
ValueId dropIdleReshape(Rewriter& graph, const Graph::Node& node) {
  const bool isIdle = graph[node.inputs[0]].hasFixedShape() &&
                      graph.shapeOf(node.inputs[0]) == graph.shapeOf(node.outputs[0]);
  return isIdle ? node.inputs[0] : kNoValue;
}

Tensors runWithRules(const Graph& region, const Tensors& inputs) {
  const Tracer* tracer = Tracer::current();
  if (tracer == nullptr) return interpret(region, inputs);
  std::vector<ir::TensorType> types(inputs.size());
  std::vector<Argument> arguments(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    types[i] = typeOf(inputs[i]);
    const bool isSetting = tracer->knownOf(inputs[i]) == Known::constant &&
                           (inputs[i].size() == 1 || !isFloating(inputs[i].dtype()));
    arguments[i] = {&types[i], isSetting ? &inputs[i] : nullptr};
  }
  ConstantFolder folder;
  Graph traced = expand({[&](Tensors given) { return interpret(region, std::move(given)); }},
                        arguments, folder);
  applyRules(traced);
  return interpret(traced, inputs);
}

}  // namespace

ValueId defer(Rewriter& graph, const Graph::Node& node, std::span<const ValueId> inner) {
  Region region(graph, node, inner);
  Call call{[part = std::move(region.graph)](const Tensors& in) { return runWithRules(part, in); }};
  call.identity = std::move(region.identity);
  return graph.addLate(call, region.operands, graph[node.outputs[0]].type);
}

void applyRules(Graph& graph) {
  // These two have a sweep of their own, after which the uses of values are counted anew.
  Rewriter::sweep(graph, [](Rewriter& values, const Graph::Node& node) {
    return node.is<ir::Reshape>() != nullptr ? dropIdleReshape(values, node)
                                             : multiplyOutPower(values, node);
  });
  Rewriter::sweep(graph, [](Rewriter& values, const Graph::Node& node) {
    if (values[node.outputs[0]].type.dtype != DType::float32) return kNoValue;
    for (const auto rule :
         {fuseGelu, fuseRowNorm, fuseRotary, fuseAttention, absorbIntoAttention}) {
      if (const ValueId result = rule(values, node); result != kNoValue) return result;
    }
    return kNoValue;
  });
}

}  // namespace patterns

void fusePatterns(Graph& graph) {
  patterns::applyRules(graph);
  Rewriter::sweep(graph, patterns::deferAttention);
}

}  // namespace weft::runtime

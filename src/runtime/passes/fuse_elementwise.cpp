// A group is a root, and every element-wise op of its size whose result only the group reads. It is
// computed where its root stood.
#include "base/broadcast.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"
#include "runtime/passes/passes.h"

namespace weft::runtime {
namespace {

/// More would need more streams from memory than a core can prefetch.
constexpr size_t kMostInGroup = 32;

struct FusionGroup {
  ValueId domain;                 ///< The value that its program computes.
  std::vector<int> members = {};  ///< Nodes, the root first.
  size_t inputs = 1;              ///< No fewer than its program has.
};

class MapBuilder {
 public:
  MapBuilder(const Graph& graph, const FusionGroup& group) : graph_(graph) {
    const Graph::Value& domain = graph.values[group.domain];
    if (domain.hasFixedShape()) map_.shape = domain.type.shape;
    map_.program.size = domain.type.shape.elements();
    for (size_t i = group.members.size(); i-- > 0;) add(graph.nodes[group.members[i]]);
    map_.program.outputs = {operand(group.domain, domain.type.shape)};
  }

  Graph::Node finish(const Graph::Node& root) {
    return {ir::AnyOp(map_), inputs_, root.outputs, root.origin};
  }

 private:
  void add(const Graph::Node& node) {
    if (const auto* folding = node.is<ir::Folding>()) {
      map_.folding = *folding;
      return;
    }
    const auto* primitive = node.is<ir::Primitive>();
    const auto& [dtype, shape] = graph_.values[node.outputs[0]].type;
    Instruction instruction{primitive != nullptr ? primitive->op : Op::cast, dtype, {-1, -1, -1}};
    for (size_t i = 0; i < node.inputs.size(); ++i)
      instruction.args[i] = operand(node.inputs[i], shape);
    if (instruction.op == Op::user) map_.program.user = primitive->user;
    const bool isCopy =
        instruction.op == Op::cast && map_.program.code[instruction.args[0]].dtype == dtype;
    computed_.emplace_back(node.outputs[0], isCopy ? instruction.args[0] : emit(instruction));
  }

  /// The instruction that gives a value to an op whose result has this shape.
  int operand(ValueId id, const Shape& shape) {
    const auto known = std::ranges::find(computed_, id, &std::pair<ValueId, int>::first);
    if (known != computed_.end()) return known->second;
    const auto& [dtype, own] = graph_.values[id].type;
    const bool stretches = map_.shape && own.elements() != shape.elements();
    const Broadcast broadcast = stretches ? planBroadcast(own, shape) : Broadcast();
    std::vector<Broadcast>& broadcasts = map_.program.inputs;
    size_t index = 0;
    while (index < inputs_.size() && (inputs_[index] != id || broadcasts[index] != broadcast))
      ++index;
    if (index == inputs_.size()) {
      inputs_.push_back(id);
      broadcasts.push_back(broadcast);
    }
    return emit({Op::input, dtype, {static_cast<int>(index), -1, -1}});
  }

  int emit(const Instruction& instruction) {
    std::vector<Instruction>& code = map_.program.code;
    const auto place = std::ranges::find(code, instruction) - code.begin();
    if (place == std::ssize(code)) code.push_back(instruction);
    return static_cast<int>(place);
  }

  const Graph& graph_;
  ir::Map map_;
  ValueIds inputs_;
  std::vector<std::pair<ValueId, int>> computed_;
};

bool canJoin(const Graph& graph, const Graph::Node& node, const FusionGroup& group) {
  const auto* primitive = node.is<ir::Primitive>();
  const Graph::Value& domain = graph.values[group.domain];
  const Graph::Value& result = graph.values[node.outputs[0]];
  const auto* root = graph.nodes[group.members[0]].is<ir::Primitive>();
  // A program has room for one function of a user's, and no shapes unless they are settled.
  if (primitive != nullptr ? primitive->user != nullptr : !result.hasFixedShape()) return false;
  return group.members.size() < kMostInGroup && (root == nullptr || !root->user) &&
         result.hasFixedShape() == domain.hasFixedShape() &&
         result.type.shape.elements() == domain.type.shape.elements();
}

}  // namespace

void fuseElementwise(Graph& graph, const FusionLimits& limits) {
  constexpr int kUnread = -1;
  constexpr int kShared = -2;
  std::vector<int> readers(graph.values.size(), kUnread);  // The one group that reads each value.
  const auto read = [&](std::span<const ValueId> ids, int group) {
    for (const ValueId id : ids) {
      if (id != kNoValue)
        readers[id] = readers[id] == kUnread || readers[id] == group ? group : kShared;
    }
  };
  read(graph.outputs, kShared);

  std::vector<FusionGroup> groups;
  std::vector<int> groupOf(graph.nodes.size(), kShared);
  for (int i = static_cast<int>(graph.nodes.size()); i-- > 0;) {
    const Graph::Node& node = graph.nodes[i];
    const bool isPrimitive = node.is<ir::Primitive>() != nullptr;
    const int reader = isPrimitive || node.is<ir::Reshape>() ? readers[node.outputs[0]] : kShared;
    if (reader >= 0 && canJoin(graph, node, groups[reader]) && limits.takes(node) &&
        groups[reader].inputs + node.inputs.size() - 1 <= limits.inputs) {
      groupOf[i] = reader;
    } else if ((isPrimitive || node.is<ir::Folding>() != nullptr) && limits.takes(node)) {
      groupOf[i] = static_cast<int>(groups.size());
      groups.push_back({isPrimitive ? node.outputs[0] : node.inputs[0]});
    }
    if (groupOf[i] >= 0) {
      groups[groupOf[i]].members.push_back(i);
      groups[groupOf[i]].inputs += node.inputs.size() - 1;
    }
    read(node.inputs, groupOf[i]);
  }
  if (groups.empty()) return;

  std::vector<Graph::Node> fused;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    if (groupOf[i] < 0) {
      fused.push_back(std::move(graph.nodes[i]));
    } else if (const FusionGroup& group = groups[groupOf[i]]; group.members[0] == i) {
      fused.push_back(MapBuilder(graph, group).finish(graph.nodes[i]));
    }
  }
  graph.nodes = std::move(fused);
}

}  // namespace weft::runtime

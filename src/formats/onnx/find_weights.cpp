#include <set>

#include "base/dtype.h"
#include "formats/onnx/resolved_model.h"

namespace weft::onnx {
namespace {

/// The strongest way in which a value is used, on a path from it to an output.
enum class Use : uint8_t { none, data, operand, weight, statistic };

/// What is computed from a float and then made an integer is a size or an index.
bool castsToInteger(const ResolvedNode& node) {
  if (node.row->name != "Cast") return false;
  const auto to = std::ranges::find(node.attributes, "to", &AttributeProto::name);
  if (to == node.attributes.end() || to->integers.empty()) return false;
  try {
    return !isFloating(elementTypeNumbered(to->integers[0]).dtype);
  } catch (const Unsupported&) {
    return true;
  }
}

Use useOf(Role role, Use ofResult) {
  switch (role) {
    case Role::data: return Use::data;
    case Role::operand: return Use::operand;
    case Role::weight: return Use::weight;
    case Role::statistic: return Use::statistic;
    case Role::moved: return ofResult;
    default: return Use::none;
  }
}

void markUses(const ResolvedGraph& graph, std::vector<Use>& uses) {
  const auto mark = [&](ValueIndex index, Use use) {
    if (index != runtime::kNoValue) uses[index] = std::max(uses[index], use);
  };
  for (const ValueIndex output : graph.outputs) mark(output, Use::data);
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    const ResolvedNode& node = graph.nodes[place];
    Use ofResult = Use::none;
    for (const ValueIndex output : node.outputs) {
      if (output != runtime::kNoValue) ofResult = std::max(ofResult, uses[output]);
    }
    if (ofResult == Use::none || node.row == nullptr || castsToInteger(node)) continue;
    for (const ResolvedGraph& subgraph : node.subgraphs) markUses(subgraph, uses);
    const OpRow& row = *node.row;
    for (size_t i = 0; i < node.inputs.size() && (row.isVariadic() || i < row.fixedInputs()); ++i) {
      mark(node.inputs[i], useOf(row.roleOf(i), ofResult));
    }
  }
}

}  // namespace

void findWeights(ResolvedModel& model) {
  std::vector<Use> uses(model.values.size(), Use::none);
  markUses(model.graph, uses);
  // Two subgraphs may use one name.
  std::set<std::string> names;
  for (size_t i = 0; i < uses.size(); ++i) {
    ResolvedValue& value = model.values[i];
    const Tensor& constant = value.constant;
    if (!constant.defined() || !isFloating(constant.dtype()) || value.emulated != nullptr) continue;
    const int64_t fewest = uses[i] == Use::weight ? 1 : uses[i] == Use::operand ? 2 : INT64_MAX;
    if (constant.size() < fewest) continue;
    std::string name = value.name;
    while (!names.insert(name).second) name += fmt::format("_{}", names.size());
    value.variable.emplace(constant, VariableOptions{.name = std::move(name)});
  }
}

}  // namespace weft::onnx

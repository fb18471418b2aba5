#include "formats/tfjs/graph/trainable.h"

#include <unordered_map>

#include "base/dtype.h"
#include "formats/tfjs/graph/op_table.h"

namespace weft::tfjs {
namespace {

bool isAmong(std::string_view op, const std::vector<std::string_view>& names) {
  return std::ranges::find(names, op) != names.end();
}

/// Whether a constant that an op has as this input is a weight.
bool takesWeightAt(std::string_view op, size_t input) {
  static const auto kAnywhere = wordsIn(
      "Add AddV2 BatchMatMul BatchMatMulV2 BatchMatMulV3 BiasAdd Conv1D Conv2D Conv3D "
      "DepthwiseConv2d DepthwiseConv2dNative Dilation2D Einsum FusedDepthwiseConv2dNative MatMul "
      "Mul Prelu _FusedConv2D _FusedMatMul");
  if (op.starts_with("FusedBatchNorm")) return input == 1 || input == 2;
  if (op == "Conv2DBackpropInput" || op == "Conv3DBackpropInputV2") return input == 1;
  if (op == "Gather" || op == "GatherV2") return input == 0;
  return isAmong(op, kAnywhere);
}

/// The input whose elements an op only passes on or rearranges, if there is one.
std::optional<size_t> passedInputOf(std::string_view op) {
  static const auto kFirst = wordsIn(
      "BroadcastTo Cast Enter ExpandDims FakeQuantWithMinMaxVars Identity Neg Reshape Slice "
      "Snapshot SplitV Squeeze StridedSlice Switch Tile Transpose Unpack");
  if (op == "Split") return 1;
  return isAmong(op, kFirst) ? std::optional<size_t>(0) : std::nullopt;
}

bool mayBeWeight(const NodeDef& constant) {
  const auto isNamed = [&](std::string_view word) {
    return constant.name.find(word) != std::string::npos;
  };
  return constant.value.defined() && isFloating(constant.value.dtype()) &&
         constant.value.rank() > 0 &&
         std::ranges::none_of(wordsIn("moving_mean moving_var running_mean running_var"), isNamed);
}

/// A walk back from the inputs that take weights, out of functions and into their callers.
class WeightSearch {
 public:
  explicit WeightSearch(const GraphDef& graph) {
    addBody(graph.nodes, {});
    for (const auto& [name, function] : graph.functions) addBody(function.nodes, name);
    for (const auto& [name, body] : bodies_) {
      for (const auto& [unused, node] : body.nodes) {
        for (size_t i = 0; i < node->inputs.size(); ++i) {
          if (takesWeightAt(node->op, i)) reach({&body, node}, i);
        }
      }
    }
    while (!toVisit_.empty()) {
      const Place place = toVisit_.back();
      toVisit_.pop_back();
      visit(place);
    }
  }

  std::set<std::string_view> found;

 private:
  struct Body {
    std::string_view name;
    std::unordered_map<std::string_view, const NodeDef*> nodes;
  };

  struct Place {
    const Body* body;
    const NodeDef* node;
  };

  void addBody(const NodeDefs& nodes, std::string_view name) {
    Body& body = bodies_[name];
    body.name = name;
    for (const NodeDef& node : nodes) {
      body.nodes[node.name] = &node;
      for (const char* key : {"body", "branches", "cond", "else_branch", "f", "then_branch"}) {
        for (const std::string& callee : node[key].texts)
          callers_[callee].push_back({&body, &node});
      }
    }
  }

  void reach(const Place& reader, size_t input) {
    if (input >= reader.node->inputs.size() || reader.node->inputs[input].starts_with('^')) return;
    const auto source = reader.body->nodes.find(nodeNameIn(reader.node->inputs[input]));
    if (source != reader.body->nodes.end() && reached_.insert(source->second).second) {
      toVisit_.push_back({reader.body, source->second});
    }
  }

  void visit(const Place& place) {
    const NodeDef& node = *place.node;
    if (node.op == "Const" && mayBeWeight(node)) found.insert(node.name);
    if (const auto input = passedInputOf(node.op)) reach(place, *input);
    if (node.op != kParameterOp || place.body->name.empty()) return;
    for (const Place& caller : callers_[place.body->name]) {
      const bool hasSelector = caller.node->op.ends_with("If") || caller.node->op.ends_with("Case");
      reach(caller, static_cast<size_t>(node.integer("index")) + (hasSelector ? 1 : 0));
    }
  }

  std::map<std::string_view, Body> bodies_;  ///< The graph's own has no name.
  std::map<std::string_view, std::vector<Place>> callers_;
  std::set<const NodeDef*> reached_;
  std::vector<Place> toVisit_;
};

}  // namespace

std::set<std::string_view> trainableConstants(const GraphDef& graph) {
  return WeightSearch(graph).found;
}

}  // namespace weft::tfjs

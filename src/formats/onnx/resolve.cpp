#include <weft/create.h>

#include <set>
#include <unordered_map>

#include "formats/onnx/resolved_model.h"

namespace weft::onnx {
namespace {

using runtime::kNoValue;

/// About what each takes by the time that the model is loaded.
constexpr uint64_t kBytesPerNode = 512;
constexpr uint64_t kBytesPerValue = 768;

/// No op comes near the limit, which lets attributes be found by a plain search.
void checkAttributeCount(const Messages& attributes) {
  constexpr size_t kMost = 1024;
  if (attributes.size() > kMost) fail("attributes", "there are more than {}", kMost);
}

/// The names of one graph, or of one call of a function.
struct Scope {
  ValueIndex find(std::string_view name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) {
        return found->second;
      }
    }
    fail("inputs", "nothing gives the tensor '{}'", name);
  }

  const Scope* outer;
  int depth;
  const Opsets* opsets;
  const std::vector<AttributeProto>* arguments;  ///< Null outside functions.
  std::string prefix;                            ///< Of names, to tell the calls apart.
  std::unordered_map<std::string_view, ValueIndex> names = {};
};

StoredTensor constantOf(OpNode& node) {
  for (const std::string_view name : {"value", "sparse_value"}) {
    if (node.has(name)) return node.tensor(name);
  }
  if (node.has("value_float")) return {scalar(node.real("value_float", 0))};
  if (node.has("value_floats")) return {tensor(*node.reals("value_floats"))};
  if (node.has("value_int")) return {tensor(Ints{node.integer("value_int")}, {}, DType::int64)};
  if (node.has("value_ints")) return {tensor(*node.integers("value_ints"), DType::int64)};
  if (node.has("value_string")) return {tensor(std::vector{node.text("value_string")}, Shape())};
  if (node.has("value_strings")) return {tensor(node.texts("value_strings"))};
  fail("attributes", "it has no value");
}

class Resolver {
 public:
  Resolver(const ModelProto& file, TensorReader& reader, Allowance& allowance)
      : reader_(reader), allowance_(allowance) {
    for (const std::string_view message : file.functions) {
      allowance_.spend(kBytesPerNode);
      FunctionProto function(message);
      function.opsets.insert(file.opsets.begin(), file.opsets.end());
      allowance_.spend(64 * function.opsets.size());
      const FunctionKey key{function.domain, function.name, function.overload};
      if (!functions_.try_emplace(key, std::move(function)).second) {
        fail("functions", "'{}' is defined twice", key[1]);
      }
    }
    Scope scope{nullptr, 0, &file.opsets, nullptr, ""};
    model.graph = resolveGraph(file.graph, scope);
    model.names = {scope.names.begin(), scope.names.end()};
  }

  ResolvedModel model;

 private:
  using FunctionKey = std::array<std::string_view, 3>;

  static int deeper(const Scope& scope) {
    if (scope.depth < runtime::kMostNesting) return scope.depth + 1;
    fail("nesting", "subgraphs and functions go more than {} deep", runtime::kMostNesting);
  }

  ValueIndex addValue(std::string name) {
    allowance_.spend(kBytesPerValue + name.size());
    model.values.push_back({std::move(name)});
    return static_cast<ValueIndex>(model.values.size()) - 1;
  }

  ValueIndex declare(Scope& scope, std::string_view name) {
    if (scope.names.contains(name)) fail("names", "the tensor '{}' is given twice", name);
    return scope.names[name] = addValue(scope.prefix + std::string(name));
  }

  void setConstant(ValueIndex index, const StoredTensor& stored) {
    model.values[index].constant = stored.tensor;
    if (stored.type != nullptr && stored.type->isEmulated()) {
      model.values[index].emulated = stored.type;
    }
  }

  void addInitializers(const Messages& messages, bool isSparse, Scope& scope) {
    for (const std::string_view message : messages) {
      const std::string_view name = TensorReader::nameOf(message, isSparse);
      const ValueIndex index = declare(scope, name);
      model.attempt([&] { return fmt::format("initializer '{}'", name); },
                    [&] { setConstant(index, reader_.read(message, isSparse)); });
    }
  }

  ResolvedGraph resolveGraph(std::string_view message, Scope& scope) {
    const GraphProto proto(message);
    const auto first = static_cast<ValueIndex>(model.values.size());
    ResolvedGraph graph;
    addInitializers(proto.initializers, false, scope);
    addInitializers(proto.sparseInitializers, true, scope);
    const auto firstInput = static_cast<ValueIndex>(model.values.size());
    for (const std::string_view input : proto.inputs) {
      ValueInfoProto info(input);
      // Old files list every initializer as an input too.
      const auto found = scope.names.find(info.name);
      if (found != scope.names.end() && found->second < firstInput) continue;
      graph.inputs.push_back(declare(scope, info.name));
      graph.declaredInputs.push_back(std::move(info));
    }
    addNodes(proto.nodes, scope, {}, graph.nodes);
    for (const std::string_view output : proto.outputs) {
      allowance_.spend(kBytesPerValue);
      const std::string_view name = graph.declaredOutputs.emplace_back(output).name;
      if (graph.outputs.emplace_back(scope.find(name)) == kNoValue) {
        fail("outputs", "'{}' is an input that the function's caller left out", name);
      }
    }
    sortNodes(graph.nodes);

    std::set<ValueIndex> captures;
    const auto capture = [&](const ValueIndices& read) {
      for (const ValueIndex index : read) {
        if (index != kNoValue && index < first) captures.insert(index);
      }
    };
    capture(graph.outputs);
    for (const ResolvedNode& node : graph.nodes) {
      capture(node.inputs);
      for (const ResolvedGraph& subgraph : node.subgraphs) capture(subgraph.captures);
    }
    allowance_.spend(kBytesPerValue * captures.size());
    graph.captures = {captures.begin(), captures.end()};
    return graph;
  }

  /// All outputs are declared first, as the nodes may be in any order. Those in `results` are a
  /// function's, which its caller has declared.
  void addNodes(const Messages& messages, Scope& scope,
                const std::map<std::string_view, ValueIndex>& results,
                std::vector<ResolvedNode>& nodes) {
    std::vector<NodeProto> protos;
    for (const std::string_view message : messages) {
      // A function's nodes are parsed again for each call.
      allowance_.spend(kBytesPerNode + (scope.arguments != nullptr ? 8 * message.size() : 0));
      const NodeProto& proto = protos.emplace_back(message);
      model.attempt([&] { return subjectOf(originOf(proto, scope)); },
                    [&] {
                      for (const std::string_view name : proto.outputs) {
                        const auto result = results.find(name);
                        if (result != results.end() && scope.names.insert(*result).second) continue;
                        if (!name.empty()) declare(scope, name);
                      }
                    });
    }
    for (const NodeProto& proto : protos) {
      model.attempt([&] { return subjectOf(originOf(proto, scope)); },
                    [&] { addNode(proto, scope, nodes); });
    }
  }

  /// A node with no name goes by that of its first output.
  static runtime::Origin originOf(const NodeProto& proto, const Scope& scope) {
    const std::string_view name =
        proto.name.empty() && !proto.outputs.empty() ? proto.outputs[0] : proto.name;
    return {scope.prefix + std::string(name),
            fmt::format("{}{}{}", proto.domain, proto.domain.empty() ? "" : ".", proto.type)};
  }

  std::vector<AttributeProto> attributesOf(const NodeProto& proto, const Scope& scope) {
    checkAttributeCount(proto.attributes);
    std::vector<AttributeProto> attributes;
    std::set<std::string_view> names;
    for (const std::string_view message : proto.attributes) {
      AttributeProto attribute(message);
      const std::string_view name = attribute.name;
      if (!names.insert(name).second) fail("attributes", "'{}' is given twice", name);
      if (!attribute.reference.empty()) {
        if (scope.arguments == nullptr) fail("attributes", "'{}' refers to no function's", name);
        const auto found =
            std::ranges::find(*scope.arguments, attribute.reference, &AttributeProto::name);
        if (found == scope.arguments->end()) continue;
        attribute = *found;
        attribute.name = name;
        allowance_.spend(attribute.message.size());
        for (const std::string_view text : attribute.texts) allowance_.spend(text.size());
      }
      const size_t count =
          attribute.integers.size() + attribute.reals.size() + attribute.texts.size();
      allowance_.spend(sizeof attribute + 16 * count);
      attributes.push_back(std::move(attribute));
    }
    return attributes;
  }

  void addNode(const NodeProto& proto, const Scope& scope, std::vector<ResolvedNode>& nodes) {
    const auto indicesOf = [&](const Names& names) {
      ValueIndices indices;
      for (const auto name : names) indices.push_back(name.empty() ? kNoValue : scope.find(name));
      return indices;
    };
    ResolvedNode node{originOf(proto, scope)};
    allowance_.spend(node.origin.name.size());
    node.inputs = indicesOf(proto.inputs);
    node.outputs = indicesOf(proto.outputs);
    node.attributes = attributesOf(proto, scope);
    const auto function = functions_.find({proto.domain, proto.type, proto.overload});
    if (function != functions_.end()) return inlineCall(function->second, node, scope, nodes);

    ++model.opCounts[node.origin.type];
    if (node.origin.type == "Constant") return addConstant(node);
    for (const AttributeProto& attribute : node.attributes) {
      if (attribute.kind != AttributeProto::Kind::graph) continue;
      Scope inner{&scope, deeper(scope), scope.opsets, scope.arguments, scope.prefix};
      node.subgraphs.push_back(resolveGraph(attribute.message, inner));
      node.subgraphs.back().attribute = attribute.name;
    }
    const auto opset = scope.opsets->find(proto.domain);
    if (opset == scope.opsets->end() && proto.domain.empty()) {
      fail("model", "it names no opset of the default domain");
    }
    node.opset = opset != scope.opsets->end() ? opset->second : 1;
    ResolvedNode& added = nodes.emplace_back(std::move(node));
    added.row = &findOp(added.origin.type, proto.domain, added.opset);
  }

  void addConstant(const ResolvedNode& node) {
    if (!node.inputs.empty() || node.outputs.size() != 1 || node.outputs[0] == kNoValue) {
      fail("outputs", "it must have one, and no input");
    }
    OpNode reader(node.attributes, reader_);
    setConstant(node.outputs[0], constantOf(reader));
    reader.refuseUnread();
  }

  void inlineCall(const FunctionProto& function, ResolvedNode& call, const Scope& caller,
                  std::vector<ResolvedNode>& nodes) {
    if (call.inputs.size() > function.inputs.size() ||
        call.outputs.size() > function.outputs.size()) {
      fail("function", "it has {} inputs and {} outputs, but the node has {} and {}",
           function.inputs.size(), function.outputs.size(), call.inputs.size(),
           call.outputs.size());
    }
    checkAttributeCount(function.defaults);
    // Of two with one name the first is found, so the defaults come last.
    for (const std::string_view message : function.defaults) {
      allowance_.spend(sizeof(AttributeProto) + 8 * message.size());
      call.attributes.emplace_back(message);
    }
    if (std::ranges::count(call.attributes, AttributeProto::Kind::graph, &AttributeProto::kind)) {
      refuse("a graph as the attribute of a function is not supported");
    }
    Scope scope{nullptr, deeper(caller), &function.opsets, &call.attributes,
                call.origin.name + "/"};
    call.inputs.resize(function.inputs.size(), kNoValue);
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      allowance_.spend(64 + function.inputs[i].size());
      scope.names[function.inputs[i]] = call.inputs[i];
    }
    std::map<std::string_view, ValueIndex> results;
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      allowance_.spend(64 + function.outputs[i].size());
      if (call.outputs[i] != kNoValue) results.emplace(function.outputs[i], call.outputs[i]);
    }
    addNodes(function.nodes, scope, results, nodes);
    // A function may give an input back, or one tensor twice.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const ValueIndex result = scope.find(function.outputs[i]);
      if (call.outputs[i] == kNoValue || call.outputs[i] == result) continue;
      allowance_.spend(kBytesPerNode + call.origin.name.size());
      nodes.push_back({call.origin, &findOp("Identity", "", 1), 1, {result}, {call.outputs[i]}});
    }
  }

  TensorReader& reader_;
  Allowance& allowance_;
  std::map<FunctionKey, FunctionProto> functions_;
};

}  // namespace

std::string subjectOf(const runtime::Origin& origin) {
  // With a call's name in front of each of its nodes', the name of a deep one can be very long.
  constexpr size_t kMostLetters = 256;
  const std::string_view name = origin.name;
  if (name.size() <= kMostLetters) return fmt::format("node '{}' ({})", name, origin.type);
  return fmt::format("node '...{}' ({})", name.substr(name.size() - kMostLetters), origin.type);
}

ResolvedModel resolve(const ModelProto& file, TensorReader& reader, Allowance& allowance) {
  return std::move(Resolver(file, reader, allowance).model);
}

}  // namespace weft::onnx

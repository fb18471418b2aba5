#include <weft/create.h>
#include <weft/parts.h>

#include <unordered_map>

#include "formats/onnx/resolved_model.h"

namespace weft::onnx {
namespace {

void checkArity(const ResolvedNode& node) {
  const OpRow& row = *node.row;
  if (!row.isVariadic()) {
    for (size_t i = row.fixedInputs(); i < node.inputs.size(); ++i) {
      if (node.inputs[i] != runtime::kNoValue) refuse("input {} is not supported", i + 1);
    }
  }
  for (size_t i = row.mostOutputs; i < node.outputs.size(); ++i) {
    if (node.outputs[i] != runtime::kNoValue) refuse("output {} is not supported", i + 1);
  }
  const size_t count = row.isVariadic() ? node.inputs.size() : 0;
  for (size_t i = 0; i < std::max(count, row.fixedInputs()); ++i) {
    const bool isGiven = i < node.inputs.size() && node.inputs[i] != runtime::kNoValue;
    if (!isGiven && !row.isOptional(i)) fail("inputs", "input {} is missing", i + 1);
  }
}

Tensor emptyStackOf(const ValueInfoProto& info) {
  Shape shape{0};
  if (info.shape && info.shape->size() < kMaxRank) {
    for (const int64_t length : *info.shape) shape.append(std::max<int64_t>(length, 0));
  }
  return zeros(shape, elementTypeNumbered(info.elementType == 0 ? 1 : info.elementType).dtype);
}

/// All that a row sees of a node, as `Call::identity`.
std::string callIdentityOf(const ResolvedNode& source, const OpNode& node) {
  constexpr size_t kLongestAttribute = 256;
  if (!source.subgraphs.empty()) return {};
  std::string text;
  const auto add = [&](const auto& list) {
    detail::appendBytes(text, list.size());
    text.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
  };
  add(source.row->name);
  detail::appendBytes(text, source.opset);
  detail::appendBytes(text, node.inputs.size());
  for (const OpNode::Input& input : node.inputs) {
    detail::appendBytes(text, input.isGiven);
    add(input.emulated != nullptr ? input.emulated->name : std::string_view());
  }
  detail::appendBytes(text, node.outputs.size());
  for (const bool isNamed : node.outputs) detail::appendBytes(text, isNamed);
  for (const AttributeProto& attribute : source.attributes) {
    const size_t count =
        attribute.integers.size() + attribute.reals.size() + attribute.texts.size();
    if (std::max(attribute.message.size(), count) > kLongestAttribute) return {};
    add(attribute.name);
    detail::appendBytes(text, attribute.kind);
    add(attribute.integers);
    add(attribute.reals);
    add(attribute.message);
    detail::appendBytes(text, attribute.texts.size());
    std::ranges::for_each(attribute.texts, add);
  }
  return text;
}

/// Makes one `runtime::Graph`. It has its own entry for each constant that it reads.
class GraphBuilder {
 public:
  GraphBuilder(ResolvedModel& model, TensorReader& reader) : model_(model), reader_(reader) {}

  void build(const ResolvedGraph& source, const ValueIndices& captured) {
    for (size_t i = 0; i < source.inputs.size(); ++i) {
      ids_[source.inputs[i]] = graph.addInput();
      const ValueInfoProto& info = source.declaredInputs[i];
      model_.attempt([&] { return fmt::format("input '{}'", info.name); },
                     [&] {
                       if (info.elementType == 0) return;
                       const ElementType& type = elementTypeNumbered(info.elementType);
                       if (type.isEmulated()) model_.values[source.inputs[i]].emulated = &type;
                     });
    }
    for (const ValueIndex index : captured) ids_[index] = graph.addInput();
    for (const ResolvedNode& node : source.nodes) {
      model_.attempt([&] { return subjectOf(node.origin); }, [&] { addNode(node); });
    }
    for (const ValueIndex index : source.outputs) graph.outputs.push_back(idOf(index));
  }

  /// What an unsupported node would have given has a value too, which nothing computes.
  runtime::ValueId idOf(ValueIndex index) {
    if (index == runtime::kNoValue) return runtime::kNoValue;
    if (const auto found = ids_.find(index); found != ids_.end()) return found->second;
    const ResolvedValue& value = model_.values[index];
    return ids_[index] = value.variable             ? graph.addVariable(*value.variable)
                         : value.constant.defined() ? graph.addConstant(value.constant)
                                                    : graph.add({});
  }

  runtime::Graph graph;

 private:
  Subgraph buildSubgraph(const ResolvedGraph& source, runtime::ValueIds& operands) {
    ValueIndices captured = source.captures;
    std::erase_if(captured, [&](ValueIndex i) { return model_.values[i].constant.defined(); });
    GraphBuilder inner(model_, reader_);
    inner.build(source, captured);
    Subgraph subgraph{std::make_shared<runtime::Function>(std::move(inner.graph)),
                      operands.size(),
                      captured.size(),
                      {}};
    for (const ValueIndex index : captured) operands.push_back(idOf(index));
    for (size_t i = 0; i < source.outputs.size(); ++i) {
      if (const ElementType* type = model_.values[source.outputs[i]].emulated) {
        refuse("a subgraph that gives {} is not supported", type->name);
      }
      subgraph.declaredOutputs.push_back(emptyStackOf(source.declaredOutputs[i]));
    }
    return subgraph;
  }

  static const ElementType* emulatedOutputOf(const OpRow& row, const OpNode& node) {
    const ElementType* moved = nullptr;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const OpNode::Input& input = node.inputs[i];
      if (input.emulated == nullptr || input.isTypeKnownToOp) continue;
      if (row.roleOf(i) != Role::moved) {
        refuse("an input of type {} is not supported", input.emulated->name);
      }
      moved = input.emulated;
    }
    const ElementType* type = node.outputType.value_or(moved);
    return type != nullptr && type->isEmulated() ? type : nullptr;
  }

  void addNode(const ResolvedNode& source) {
    const OpRow* const row = source.row;
    OpNode node(source.attributes, reader_);
    node.opset = source.opset;
    ValueIndices inputs = source.inputs;
    if (row != nullptr && (!row->isVariadic() || inputs.size() < row->fixedInputs())) {
      inputs.resize(row->fixedInputs(), runtime::kNoValue);
    }
    runtime::ValueIds operands;
    for (const ValueIndex index : inputs) {
      operands.push_back(idOf(index));
      const bool isGiven = index != runtime::kNoValue;
      node.inputs.push_back({isGiven, isGiven ? model_.values[index].emulated : nullptr});
    }
    runtime::Call call;
    for (const ResolvedGraph& subgraph : source.subgraphs) {
      node.subgraphs[subgraph.attribute] = buildSubgraph(subgraph, operands);
      call.subgraphs.push_back(node.subgraphs[subgraph.attribute].function);
    }
    if (row == nullptr) return;

    checkArity(source);
    for (const ValueIndex index : source.outputs) {
      if (node.outputs.size() < row->mostOutputs)
        node.outputs.push_back(index != runtime::kNoValue);
    }
    call.run = row->build(node).function;
    call.tracing = row->tracing;
    call.identity = callIdentityOf(source, node);
    node.refuseUnread();
    const ElementType* const emulated = emulatedOutputOf(*row, node);
    size_t count = node.outputs.size();
    while (count > 0 && !node.outputs[count - 1]) --count;
    const auto results = graph.addCall(source.origin, call, std::move(operands), count);
    for (size_t i = 0; i < count; ++i) {
      if (!node.outputs[i]) continue;
      ids_[source.outputs[i]] = results[i];
      model_.values[source.outputs[i]].emulated = emulated;
    }
  }

  ResolvedModel& model_;
  TensorReader& reader_;
  std::unordered_map<ValueIndex, runtime::ValueId> ids_;
};

}  // namespace

void buildGraph(ResolvedModel& model, TensorReader& reader, runtime::ImportedModel& imported) {
  GraphBuilder builder(model, reader);
  builder.build(model.graph, {});
  for (const auto& [name, index] : model.names) imported.tensors.emplace(name, builder.idOf(index));
  imported.graph = std::move(builder.graph);
}

}  // namespace weft::onnx

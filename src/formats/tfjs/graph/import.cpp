#include "formats/tfjs/graph/import.h"

#include <fmt/format.h>

#include "base/fail.h"
#include "formats/tfjs/graph/trainable.h"
#include "formats/tfjs/graph/translator.h"
#include "runtime/interpreter.h"

namespace weft::tfjs {
namespace {

using runtime::ImportedModel;
using runtime::ValueId;
using TensorsByName = std::map<std::string_view, Tensor>;

void countOps(const GraphDef& graph, ImportedModel& model) {
  for (const NodeDef& node : graph.nodes) ++model.opCounts[node.op];
  for (const auto& [name, function] : graph.functions) {
    for (const NodeDef& node : function.nodes) {
      if (node.op != kParameterOp) ++model.opCounts[node.op];
    }
  }
}

ValueId valueNamed(const Translator& translator, const SignatureEntry& entry) {
  if (const std::optional<Endpoint> source = translator.schedule().find(entry.tensor)) {
    const std::vector<ValueId> outputs = translator.outputsOf(source->node);
    if (source->index < outputs.size()) return outputs[source->index];
  }
  fail("signature", "its '{}' is '{}', which no node gives", entry.key, entry.tensor);
}

/// Runs the initializer, and gives what it has made for each placeholder that stands for a table.
TensorsByName initialize(const ModelDef& source, SharedState& shared, ImportedModel& model) {
  const TensorsByName none;
  Translator translator(source.initializer, shared, none);
  for (const auto& refusal : translator.refusals) model.unsupported.push_back(refusal.text);
  runtime::Graph& graph = translator.graph();
  for (const runtime::Graph::Node& node : graph.nodes) {
    // A loop might never end, and loading can't be cancelled.
    if (!node.op.as<runtime::Call>().subgraphs.empty()) {
      model.unsupported.push_back(fmt::format("node '{}' ({}): an initializer can't branch or loop",
                                              node.origin->name, node.origin->type));
    }
  }
  if (!model.unsupported.empty()) return {};

  const std::vector<SignatureEntry>& made = source.initializer.outputs;
  for (const SignatureEntry& entry : made) graph.outputs.push_back(valueNamed(translator, entry));
  const Tensors results = interpret(graph, {});
  std::map<std::optional<int64_t>, Tensor> byId;
  for (size_t i = 0; i < made.size(); ++i) byId[made[i].resourceId] = results[i];
  TensorsByName resources;
  for (const SignatureEntry& input : source.graph.inputs) {
    if (!input.resourceId) continue;
    if (!byId[input.resourceId].defined()) {
      fail("signature", "its '{}' is a resource that the initializer doesn't make", input.key);
    }
    resources[nodeNameIn(input.tensor)] = byId[input.resourceId];
  }
  return resources;
}

/// A tensor is known by its node's name, unless it is a later output.
ValueInfo describe(const SignatureEntry& entry) {
  std::string_view name = entry.tensor;
  if (name.ends_with(":0")) name.remove_suffix(2);
  return {std::string(name), entry.key == name ? "" : entry.key, entry.dtype, entry.shape};
}

void addOutputs(const GraphDef& source, Translator& translator, ImportedModel& model) {
  runtime::Graph& graph = translator.graph();
  for (const SignatureEntry& entry : source.outputs) {
    graph.outputs.push_back(valueNamed(translator, entry));
    model.outputs.push_back(describe(entry));
  }
  for (size_t i = 0; i < source.nodes.size() && source.outputs.empty(); ++i) {
    const NodeDef& node = source.nodes[i];
    const std::vector<ValueId> outputs = translator.outputsOf(i);
    const bool computes = node.op != "Const" && node.op != "NoOp" && node.op != "Placeholder";
    if (translator.schedule().steps[i].outputsRead == 0 && computes && !outputs.empty()) {
      graph.outputs.push_back(outputs[0]);
      model.outputs.push_back({node.name});
    }
  }
}

/// Those of the signature, and then any other placeholder that the outputs need.
void addInputs(const GraphDef& source, Translator& translator, const std::vector<bool>& isRead,
               ImportedModel& model) {
  runtime::Graph& graph = translator.graph();
  const std::vector<int> producers = producersOf(graph);
  std::vector<bool> isAdded(source.nodes.size());
  const auto add = [&](size_t place, const std::string& key) {
    const NodeDef& node = source.nodes[place];
    const std::vector<ValueId> outputs = translator.outputsOf(place);
    if (!node.op.starts_with("Placeholder") || outputs.empty() || isAdded[place]) return;
    const ValueId id = outputs[0];
    if (graph.values[id].constant.defined()) return;
    ValueInfo input{node.name, key == node.name ? "" : key, node["dtype"].dtype,
                    node["shape"].shape};
    if (producers[id] >= 0) {
      // A default that must be computed is a node like any other, which a call may still feed.
      runtime::Graph::Node& fallback = graph.nodes[producers[id]];
      const runtime::Graph::Value& given = graph.values[fallback.inputs[0]];
      if (!given.constant.defined()) return;
      model.defaults[node.name] = given.constant;
      input.isOptional = true;
      fallback.outputs[0] = runtime::kNoValue;
    }
    isAdded[place] = true;
    graph.inputs.push_back(id);
    model.inputs.push_back(std::move(input));
  };
  for (const SignatureEntry& entry : source.inputs) {
    // tfjs passes over an input that the converter has dropped.
    if (const auto found = translator.schedule().find(entry.tensor)) add(found->node, entry.key);
  }
  for (size_t i = 0; i < source.nodes.size(); ++i) {
    const std::vector<ValueId> outputs = translator.outputsOf(i);
    if (source.inputs.empty() || (!outputs.empty() && isRead[outputs[0]])) add(i, "");
  }
}

}  // namespace

ImportedModel importGraph(const ModelDef& source, Weights weights) {
  ImportedModel model{source.format};
  countOps(source.graph, model);
  countOps(source.initializer, model);
  SharedState shared;
  const TensorsByName resources = initialize(source, shared, model);
  if (weights == Weights::trainable) shared.trainable = trainableConstants(source.graph);
  Translator translator(source.graph, shared, resources);
  runtime::Graph& graph = translator.graph();
  addOutputs(source.graph, translator, model);

  const std::vector<bool> needed =
      nodesNeeded(graph, graph.outputs, std::vector<bool>(graph.values.size()));
  std::vector<bool> isRead(graph.values.size());
  for (const ValueId id : graph.outputs) isRead[id] = true;
  for (size_t i = 0; i < needed.size(); ++i) {
    for (const ValueId id : graph.nodes[i].inputs) isRead[id] = isRead[id] || needed[i];
  }
  addInputs(source.graph, translator, isRead, model);

  // Files keep nodes for training and saving, which are an error only if a call asks for them.
  std::set<std::string_view> listed;
  for (const auto& [text, node] : translator.refusals) {
    if ((!node || needed[*node]) && listed.insert(text).second) model.unsupported.push_back(text);
  }

  for (size_t i = 0; i < source.graph.nodes.size(); ++i) {
    const std::string& name = source.graph.nodes[i].name;
    const std::vector<ValueId> outputs = translator.outputsOf(i);
    if (!outputs.empty()) model.tensors[name] = outputs[0];
    for (size_t k = 0; k < outputs.size(); ++k) {
      model.tensors[fmt::format("{}:{}", name, k)] = outputs[k];
    }
  }
  model.graph = std::move(graph);
  return model;
}

}  // namespace weft::tfjs

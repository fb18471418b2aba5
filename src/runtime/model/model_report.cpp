#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/model_report.h>

#include "runtime/model/loaded_model.h"
#include "runtime/run_scope.h"

namespace weft::detail {
namespace {

using runtime::Graph;
using runtime::kNoValue;
using runtime::ValueId;

/// Lines as one quoted label. Graphviz gives a meaning to backslashes and to HTML's entities.
std::string labelOf(std::initializer_list<std::string_view> lines) {
  constexpr size_t kMostInALine = 200;
  std::string label;
  for (const std::string_view line : lines) {
    if (line.empty()) continue;
    if (!label.empty()) label += "\\n";
    for (const char c : escaped(line.substr(0, kMostInALine))) {
      if (c == '"' || c == '\\') label += '\\';
      label += c;
      if (c == '&') label += "amp;";
    }
  }
  return '"' + label + '"';
}

/// Lengths are those of the call that was traced. Nodes that run eagerly have no types.
std::string typeLabelOf(const Graph::Value& value) {
  if (value.known == runtime::Known::varying && value.type == ir::TensorType()) return "\"\"";
  return labelOf({fmt::format("{} {}", nameOf(value.type.dtype), toString(value.type.shape))});
}

/// Constants are left out. The lists of names are empty where a stage meets another.
void drawStage(const Graph& graph, size_t stage, std::span<const std::string> inputs,
               std::span<const std::string> outputs, std::string& text) {
  const auto out = std::back_inserter(text);
  std::vector<std::string> makers(graph.values.size());
  const auto connect = [&](ValueId id, const std::string& reader) {
    if (id == kNoValue || makers[id].empty()) return;
    fmt::format_to(out, "    {} -> {} [label={}]\n", makers[id], reader,
                   typeLabelOf(graph.values[id]));
  };
  const auto addEnd = [&](char kind, size_t place, std::span<const std::string> names) {
    std::string name = fmt::format("{}{}_{}", kind, stage, place);
    fmt::format_to(out, "    {} [shape={} label={}]\n", name, names.empty() ? "point" : "oval",
                   labelOf({place < names.size() ? names[place] : ""}));
    return name;
  };

  fmt::format_to(out, "  subgraph cluster_{0} {{\n    label=\"stage {0}\"\n", stage);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i] != kNoValue) makers[graph.inputs[i]] = addEnd('i', i, inputs);
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Graph::Node& node = graph.nodes[i];
    const std::string name = fmt::format("n{}_{}", stage, i);
    fmt::format_to(out, "    {} [label={}]\n", name,
                   labelOf({kernelNameOf(node), node.origin ? node.origin->name : ""}));
    for (const ValueId id : node.inputs) connect(id, name);
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) makers[id] = name;
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    connect(graph.outputs[i], addEnd('o', i, outputs));
  }
  text += "  }\n";
}

}  // namespace

std::string escaped(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  std::string text;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    // Quotes and backslashes can stand for themselves.
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    text += quoted[i];
  }
  return text;
}

std::string drawPlan(const Model& model, const NamedTensors& inputs) {
  const auto& loaded = runtime::LoadedModel::of(model);
  auto [function, tensors] = loaded.prepare(inputs, {});
  (*function)(std::move(tensors));

  std::vector<std::string> fed;
  for (const NamedTensor& input : inputs) fed.push_back(input.name);
  std::ranges::sort(fed, {}, [&](const std::string& name) { return loaded.inputNamed(name); });
  std::vector<std::string> given;
  for (const ValueInfo& output : model.outputs()) given.push_back(output.name);

  std::string text = "digraph plan {\n  node [shape=box]\n";
  const std::vector<Graph> stages = function->plannedGraphs();
  for (size_t i = 0; i < stages.size(); ++i) {
    drawStage(stages[i], i + 1, std::span(fed).first(i == 0 ? fed.size() : 0),
              std::span(given).first(i + 1 == stages.size() ? given.size() : 0), text);
  }
  return text + "}\n";
}

std::vector<TimedStep> timeSteps(const Model& model, const NamedTensors& inputs) {
  using runtime::RunScope;
  std::vector<TimedStep> steps;
  const RunScope::Observer observer = [&](const Graph::Node& node, auto start, auto read) {
    const auto end = RunScope::Clock::now();
    std::vector<std::string> shapes;
    for (const Array& input : read) {
      // Biases and their like would only hide the rest.
      if (shapes.empty() || input.shape.rank() > 1) shapes.push_back(toString(input.shape));
    }
    steps.push_back({kernelNameOf(node), node.origin ? node.origin->name : "",
                     fmt::to_string(fmt::join(shapes, " ")), start, end});
  };
  const RunScope scope(nullptr, &observer);
  model.execute(inputs);
  return steps;
}

}  // namespace weft::detail

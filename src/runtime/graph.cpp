#include "runtime/graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/create/random.h"
#include "ir/elementwise/map.h"
#include "ir/elementwise/op_table.h"
#include "ir/nn/products.h"
#include "runtime/opaque.h"

namespace weft::runtime {
namespace {

std::string_view foldingName(const ir::Folding& folding) {
  constexpr std::string_view kNames[] = {"Sum", "Prod", "Min", "Max", "ArgMin", "ArgMax"};
  return folding.averages ? "Mean" : kNames[static_cast<size_t>(folding.kind)];
}

std::string_view primitiveName(Op op, const std::shared_ptr<const UserFunction>& user) {
  return op == Op::user ? user->name : opInfo(op).kernel;
}

std::string mapName(const ir::Map& map) {
  std::vector<std::string_view> names;
  for (const Instruction& step : map.program.code) {
    if (step.op != Op::input) names.push_back(primitiveName(step.op, map.program.user));
  }
  if (map.folding) names.push_back(foldingName(*map.folding));
  return names.empty() ? "BroadcastTo" : fmt::to_string(fmt::join(names, "+"));
}

std::string identityOfMap(const ir::Map& map) {
  std::string text = "Map";
  const auto out = std::back_inserter(text);
  for (const Instruction& step : map.program.code) {
    fmt::format_to(out, " {} {} {}", fmt::underlying(step.op), fmt::underlying(step.dtype),
                   step.args);
  }
  for (const Broadcast& broadcast : map.program.inputs) {
    text += ';';
    for (const Repeat& repeat : broadcast) fmt::format_to(out, " {}x{}", repeat.run, repeat.times);
  }
  fmt::format_to(out, " {} {} {}", map.program.outputs, map.shape ? toString(*map.shape) : "",
                 fmt::ptr(map.program.user.get()));
  return map.folding ? text + identityOf({ir::AnyOp(*map.folding)}) : text;
}

}  // namespace

ValueId Graph::add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size()) - 1;
}

ValueId Graph::addInput() { return inputs.emplace_back(add({})); }

ValueId Graph::addConstant(const Tensor& value) {
  return add({Known::constant, {value.dtype(), value.shape()}, value});
}

ValueId Graph::addVariable(const Variable& variable) {
  return add({Known::constant, {variable.dtype(), variable.shape()}, {}, variable});
}

ValueIds Graph::addCall(Origin origin, const Call& call, ValueIds operands, size_t outputCount) {
  ValueIds results;
  while (results.size() < outputCount) results.push_back(add({}));
  nodes.push_back(
      {ir::AnyOp(call), std::move(operands), results, std::make_shared<Origin>(std::move(origin))});
  return results;
}

std::vector<bool> nodesNeeded(const Graph& graph, std::span<const ValueId> wanted,
                              const std::vector<bool>& isGiven) {
  std::vector<bool> isWanted(graph.values.size());
  const auto want = [&](std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (id != kNoValue && !isGiven[id]) isWanted[id] = true;
    }
  };
  want(wanted);
  std::vector<bool> needed(graph.nodes.size());
  for (size_t i = needed.size(); i-- > 0;) {
    needed[i] = std::ranges::any_of(graph.nodes[i].outputs,
                                    [&](ValueId id) { return id != kNoValue && isWanted[id]; });
    if (needed[i]) want(graph.nodes[i].inputs);
  }
  return needed;
}

Graph subgraph(const Graph& graph, std::span<const ValueId> inputs,
               std::span<const ValueId> outputs) {
  Graph part;
  std::vector<ValueId> renamed(graph.values.size(), kNoValue);
  std::vector<bool> isGiven(graph.values.size());
  for (size_t id = 0; id < isGiven.size(); ++id) isGiven[id] = graph.values[id].constant.defined();
  for (const ValueId id : inputs) {
    renamed[id] = part.addInput();
    isGiven[id] = true;
  }
  const auto rename = [&](ValueId id) {
    if (id == kNoValue) return id;
    if (renamed[id] == kNoValue) renamed[id] = part.add(graph.values[id]);
    return renamed[id];
  };

  const std::vector<bool> needed = nodesNeeded(graph, outputs, isGiven);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    Graph::Node& node = part.nodes.emplace_back(graph.nodes[i]);
    for (ValueId& id : node.inputs) id = rename(id);
    for (ValueId& id : node.outputs) id = id != kNoValue && isGiven[id] ? kNoValue : rename(id);
  }
  for (const ValueId id : outputs) part.outputs.push_back(rename(id));
  return part;
}

std::vector<int> producersOf(const Graph& graph) {
  std::vector<int> producers(graph.values.size(), -1);
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const ValueId id : graph.nodes[i].outputs) {
      if (id != kNoValue) producers[id] = i;
    }
  }
  return producers;
}

std::vector<int> useCountsOf(const Graph& graph) {
  std::vector<int> uses(graph.values.size());
  const auto count = [&](std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (id != kNoValue) ++uses[id];
    }
  };
  for (const Graph::Node& node : graph.nodes) count(node.inputs);
  count(graph.outputs);
  return uses;
}

std::string kernelNameOf(const Graph::Node& node) {
  if (const auto* op = node.is<ir::Primitive>())
    return std::string(primitiveName(op->op, op->user));
  if (const auto* op = node.is<ir::Folding>()) return std::string(foldingName(*op));
  if (node.is<Call>() != nullptr && node.origin) return node.origin->type;
  if (const auto* opaque = node.is<Opaque>()) return std::string(opaque->op->schema().name);
  if (const auto* map = node.is<ir::Map>()) return mapName(*map);
  return std::string(node.op.schema().name) +
         ir::withProduct(node.op, std::string(), [](const auto& op) {
           return op.epilogue.program ? "+" + mapName(*op.epilogue.program) : "";
         });
}

bool isRandom(ir::OpRef op) {
  return (&op.type() == &ir::typeOf<ir::RandomDraw> && !op.as<ir::RandomDraw>().seed) ||
         (&op.type() == &ir::typeOf<ir::Multinomial> && !op.as<ir::Multinomial>().seed);
}

std::string identityOf(const Graph::Node& node) {
  const auto* call = node.is<Call>();
  if (call != nullptr && !call->identity.empty()) {
    return fmt::format("Call {}:{}", call->identity.size(), call->identity);
  }
  if (isRandom(node.op) || call != nullptr) return fmt::to_string(node.op.parameters());
  if (const auto* map = node.is<ir::Map>()) return identityOfMap(*map);
  std::string text = kernelNameOf(node);
  // Attributes leave out a program that shows in the name, and all of an op that only passes make.
  const bool isPlain = node.op.type().id >= 0 && text == node.op.schema().name;
  if (!isPlain && node.is<ir::Primitive>() == nullptr && node.is<ir::Folding>() == nullptr) {
    return fmt::to_string(node.op.parameters());
  }
  const auto out = std::back_inserter(text);
  if (const auto* op = node.is<ir::Primitive>()) {
    fmt::format_to(out, " {} {} {}", nameOf(op->dtype), op->shape ? toString(*op->shape) : "",
                   fmt::ptr(op->user.get()));
  }
  for (const Attr& attr : node.op.attrs()) {
    if (const auto* number = std::get_if<double>(&attr.value)) {
      fmt::format_to(out, " {}={}", attr.name, *number);
    } else if (const auto* numbers = std::get_if<std::vector<double>>(&attr.value)) {
      fmt::format_to(out, " {}=[{}]", attr.name, fmt::join(*numbers, ","));
    } else {
      const auto& word = std::get<std::string>(attr.value);
      fmt::format_to(out, " {}={}:{}", attr.name, word.size(), word);
    }
  }
  return text;
}

}  // namespace weft::runtime

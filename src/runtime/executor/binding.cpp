#include "runtime/executor/binding.h"

#include <fmt/format.h>

#include "eager/apply.h"
#include "ir/arrange/reshape.h"
#include "ir/linalg/epilogue.h"
#include "runtime/interpreter.h"
#include "runtime/objects.h"
#include "runtime/passes/passes.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

/// For each output of a graph of reshapes alone, the input that it is another name for, or -1.
SmallVector<int, 2> aliasesIn(const Graph& graph) {
  SmallVector<int, 2> aliases;
  for (ValueId id : graph.outputs) {
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      if (graph.nodes[i].outputs[0] == id) id = graph.nodes[i].inputs[0];
    }
    const auto input = std::ranges::find(graph.inputs, id);
    const bool isInput = id != kNoValue && input != graph.inputs.end();
    aliases.push_back(isInput ? static_cast<int>(input - graph.inputs.begin()) : -1);
  }
  return aliases;
}

}  // namespace

/// What a node does for some inputs: it runs a kernel, or a graph, or only gives names to values.
struct Binding::BoundNode {
  struct Expansion {
    Expansion(Graph traced, ConstantFolder& folder, BoundValues& values)
        : graph(std::move(traced)), binding(graph, folder, values) {}

    const Graph graph;
    Binding binding;
  };

  SmallVector<BoundValuePtr, 4> inputs;  ///< Null for those that are left out, as in the next.
  SmallVector<BoundValuePtr, 2> outputs;
  std::optional<PreparedKernel> kernel;
  std::unique_ptr<Expansion> expansion;
  SmallVector<int, 2> aliases;  ///< As `aliasesIn`.
};

Binding::Binding(const Graph& graph, ConstantFolder& folder, BoundValues& values)
    : graph_(graph),
      folder_(folder),
      values_(values),
      given_(graph.inputs.size()),
      slots_(graph.values.size()),
      nodes_(graph.nodes.size()) {
  for (size_t id = 0; id < slots_.size(); ++id) {
    const Graph::Value& value = graph.values[id];
    if (!value.constant.defined()) continue;
    slots_[id].value = given_.emplace_back(values.of(value.type, value.constant)).get();
  }
}

Binding::~Binding() = default;

void Binding::shareAlikeNodes() {
  std::unordered_map<std::string, size_t> firsts;
  for (const Graph::Node& node : graph_.nodes) {
    std::string identity = identityOf(node);
    // They must have been traced on the same terms too.
    for (const ValueId id : node.outputs) {
      identity += '\n';
      if (id == kNoValue) continue;
      const Graph::Value& value = graph_.values[id];
      fmt::format_to(std::back_inserter(identity), "{} {} {}", value.known == Known::bound,
                     nameOf(value.type.dtype), value.type.shape.rank());
    }
    firstAlike_.push_back(
        firsts.try_emplace(std::move(identity), firstAlike_.size()).first->second);
  }
}

bool Binding::fits(const BoundNode& bound, const Graph::Node& node) const {
  return std::ranges::equal(bound.inputs, node.inputs, [&](const BoundValuePtr& value, ValueId id) {
    return value.get() == valueOf(id);
  });
}

void Binding::bind(std::span<const BoundValuePtr> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (graph_.inputs[i] != kNoValue)
      slots_[graph_.inputs[i]].value = (given_[i] = inputs[i]).get();
  }
  boundNow_.clear();
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Graph::Node& node = graph_.nodes[i];
    if (nodes_[i] && fits(*nodes_[i], node)) continue;
    try {
      nodes_[i] = boundFor(i);
    } catch (const ir::EpilogueMisfit&) {
      throw ValuesNeeded();
    } catch (...) {
      rethrowFrom(node);
    }
    for (size_t j = 0; j < node.outputs.size(); ++j) {
      if (node.outputs[j] != kNoValue) slots_[node.outputs[j]].value = nodes_[i]->outputs[j].get();
    }
  }
}

std::shared_ptr<Binding::BoundNode> Binding::boundFor(size_t index) {
  const Graph::Node& node = graph_.nodes[index];
  if (!firstAlike_.empty()) {
    size_t hash = firstAlike_[index];
    for (const ValueId id : node.inputs)
      hash = mixedHash(hash, reinterpret_cast<uintptr_t>(valueOf(id)));
    const size_t other = boundNow_.try_emplace(hash, index).first->second;
    if (other != index && firstAlike_[other] == firstAlike_[index] && fits(*nodes_[other], node)) {
      return nodes_[other];
    }
  }
  auto bound = std::make_shared<BoundNode>();
  for (const ValueId id : node.inputs) {
    bound->inputs.push_back(id != kNoValue ? valueOf(id)->shared_from_this() : nullptr);
  }
  node.is<Call>() != nullptr ? bindCall(node, *bound) : prepare(node, *bound);
  return bound;
}

void Binding::prepare(const Graph::Node& node, BoundNode& bound) {
  SmallVector<ir::TensorType, 4> types;
  SmallVector<Constant, 4> constants;
  // So that there is nothing to restore if a kernel packs a weight, and then reads it too.
  SmallVector<Weight::Elements, 4> inMemory;
  for (const BoundValuePtr& input : bound.inputs) {
    types.push_back(input ? input->type : ir::absentType());
    constants.push_back(input ? input->constant : Constant());
    if (const Weight* weight = constants.back().weight()) inMemory.push_back(weight->ifInMemory());
  }
  if (const auto* reshape = node.is<ir::Reshape>()) {
    bound.outputs = {values_.of(reshape->infer(types))};
    bound.aliases = {0};
    return;
  }
  const Kernel& kernel = bound.kernel.emplace(node, types, Constants(constants)).kernel();
  for (size_t i = 0; i < constants.size(); ++i) {
    if (constants[i].weight() != nullptr && kernel.reads(i)) constants[i].weight()->keep();
  }
  for (const ir::TensorType& type : kernel.results) bound.outputs.push_back(values_.of(type));
  if (bound.kernel->sharing() == PreparedKernel::Sharing::part &&
      kernel.results[0].shape.elements() == types[0].shape.elements()) {
    bound.kernel.reset();
    bound.aliases = {0};
  }
}

void Binding::bindCall(const Graph::Node& node, BoundNode& bound) {
  const Call& call = node.op.as<Call>();
  const auto isKnown = [](const BoundValuePtr& input) { return !input || input->buffer; };
  const auto isBound = [&](ValueId id) {
    return id == kNoValue || graph_.values[id].known == Known::bound;
  };
  if (call.subgraphs.empty() && std::ranges::all_of(bound.inputs, isKnown) &&
      std::ranges::all_of(node.outputs, isBound)) {
    Tensors inputs;
    inputs.reserve(bound.inputs.size());
    for (const BoundValuePtr& input : bound.inputs)
      inputs.push_back(input ? input->elements : Tensor());
    for (const Tensor& result : call.run(std::move(inputs))) {
      if (objectIn(result) != nullptr) throw ValuesNeeded();
      bound.outputs.push_back(result.defined() ? values_.of(typeOf(result), result) : nullptr);
    }
  } else {
    expandCall(node, bound);
  }

  // The nodes after this one were traced on these terms.
  const auto isAsTraced = [&](ValueId id, const BoundValuePtr& now) {
    if (id == kNoValue || !now) return id == kNoValue && !now;
    const Graph::Value& before = graph_.values[id];
    return now->type.dtype == before.type.dtype &&
           now->type.shape.rank() == before.type.shape.rank() &&
           (before.known != Known::bound || now->elements.defined());
  };
  if (!std::ranges::equal(node.outputs, bound.outputs, isAsTraced)) throw ValuesNeeded();
}

void Binding::expandCall(const Graph::Node& node, BoundNode& bound) {
  SmallVector<Argument, 4> arguments;
  for (const BoundValuePtr& input : bound.inputs) {
    arguments.push_back({input ? &input->type : nullptr,
                         input && input->elements.defined() ? &input->elements : nullptr});
  }
  Graph traced = expand(node.op.as<Call>(), arguments, folder_);
  for (const ValueId id : traced.outputs) {
    bound.outputs.push_back(
        id != kNoValue ? values_.of(traced.values[id].type, traced.values[id].constant) : nullptr);
  }
  const auto isReshape = [](const Graph::Node& part) { return part.is<ir::Reshape>() != nullptr; };
  if (std::ranges::all_of(traced.nodes, isReshape)) {
    bound.aliases = aliasesIn(traced);
    return;
  }
  if (traced.nodes.size() > 1) {
    removeDeadNodes(traced);
    foldConstants(traced, folder_);
  }
  fuseElementwise(traced);
  bound.expansion = std::make_unique<BoundNode::Expansion>(std::move(traced), folder_, values_);
  bound.expansion->binding.bind(bound.inputs);
}

Place Binding::placeOf(ValueId id, Steps& steps) {
  if (id == kNoValue) return {-1, &ir::absentType()};
  auto& [value, storage] = slots_[id];
  if (storage < 0 && value->constant) {
    storage =
        steps.add({Storage::Kind::constant, value->type.dtype, value->constant.size(), value});
  }
  return {storage, &value->type};
}

void Binding::addStep(const Graph::Node& node, const PreparedKernel& prepared,
                      const Graph::Node& source, Steps& steps) {
  const Kernel& kernel = prepared.kernel();
  const auto firstInput = static_cast<int>(steps.operands.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const ValueId id = node.inputs[i];
    const bool isPacked = id != kNoValue && slots_[id].value->constant && !kernel.reads(i);
    steps.operands.push_back(isPacked ? Place{-1, &slots_[id].value->type} : placeOf(id, steps));
  }
  steps.list.push_back({&prepared, &source, firstInput, static_cast<int>(node.inputs.size()),
                        static_cast<int>(steps.storages.size()),
                        static_cast<int>(node.outputs.size())});
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const auto& [dtype, shape] = kernel.results[i];
    const bool isOwn = kernel.makesOutputs || dtype == DType::string;
    const int storage =
        steps.add({isOwn ? Storage::Kind::own : Storage::Kind::arena, dtype, shape.elements()});
    if (node.outputs[i] != kNoValue) slots_[node.outputs[i]].storage = storage;
  }
}

void Binding::addTo(Steps& steps, std::span<const int> inputs, const Graph::Node* source) {
  for (Slot& slot : slots_) slot.storage = -1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (graph_.inputs[i] != kNoValue) slots_[graph_.inputs[i]].storage = inputs[i];
  }
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Graph::Node& node = graph_.nodes[i];
    const BoundNode& bound = *nodes_[i];
    if (bound.kernel) {
      addStep(node, *bound.kernel, source != nullptr ? *source : node, steps);
    } else if (bound.expansion) {
      SmallVector<int, 4> storages;
      for (const ValueId id : node.inputs)
        storages.push_back(id != kNoValue ? slots_[id].storage : -1);
      Binding& inner = bound.expansion->binding;
      inner.addTo(steps, storages, &node);
      for (size_t j = 0; j < node.outputs.size(); ++j) {
        if (node.outputs[j] != kNoValue)
          slots_[node.outputs[j]].storage = inner.outputAt(j, steps).storage;
      }
    }
    for (size_t j = 0; j < bound.aliases.size(); ++j) {
      if (bound.aliases[j] < 0) continue;
      slots_[node.outputs[j]].storage = placeOf(node.inputs[bound.aliases[j]], steps).storage;
    }
  }
}

}  // namespace weft::runtime

#include "runtime/executor/binding.h"

#include <cstring>

#include "backends/cpu/conv/chain.h"
#include "backends/cpu/kernels/map.h"
#include "backends/kernel_registry.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"
#include "runtime/interpreter.h"
#include "runtime/passes/passes.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

const ir::TensorType kAbsentType{DType::float32, {0}};

/// It may say no for large tensors that are equal.
bool haveSameElements(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  const NodePtr& first = TensorAccess::node("op", a);
  const NodePtr& second = TensorAccess::node("op", b);
  if (first == second) return true;
  return a.size() <= kSmallConstant && a.dtype() != DType::string && first->host() != nullptr &&
         second->host() != nullptr &&
         std::memcmp(first->host()->bytes(), second->host()->bytes(), first->bytes()) == 0;
}

}  // namespace

/// A kernel in memory of its own, which the next one for the same node takes over.
class KernelHolder {
 public:
  KernelHolder() = default;
  KernelHolder(const KernelHolder&) = delete;
  KernelHolder& operator=(const KernelHolder&) = delete;
  ~KernelHolder() { clear(); }

  const Kernel* get() const { return kernel_; }

  void prepare(const KernelFactory& factory, ir::OpRef op, ir::Types inputs, Constants constants) {
    clear();
    memory_.resize((factory.bytes + sizeof(CacheLine) - 1) / sizeof(CacheLine));
    kernel_ = factory.prepare(memory_.data(), op, inputs, constants);
  }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  void clear() {
    if (kernel_ != nullptr) std::exchange(kernel_, nullptr)->~Kernel();
  }

  std::vector<CacheLine> memory_;
  Kernel* kernel_ = nullptr;
};

struct Binding::BoundNode {
  /// What a `Call` does for the present shapes.
  struct Expansion {
    Expansion(Graph traced, ConstantFolder& folder)
        : graph(std::move(traced)), binding(graph, folder) {}

    const Graph graph;
    Binding binding;
  };

  KernelHolder kernel;
  std::unique_ptr<Expansion> expansion;
};

Binding::Binding(const Graph& graph, ConstantFolder& folder)
    : graph_(graph), folder_(folder), nodes_(graph.nodes.size()) {
  slots_.reserve(graph.values.size());
  for (const Graph::Value& value : graph.values) slots_.push_back({value.type, value.constant});
}

Binding::~Binding() = default;

void Binding::setType(ValueId id, const ir::TensorType& type, const Tensor& elements) {
  if (id == kNoValue) return;
  Slot& slot = slots_[id];
  if (slot.type == type && haveSameElements(slot.elements, elements)) return;
  slot = {type, elements};
}

bool Binding::bind(ir::Types inputs) {
  const auto isAsBefore = [&](size_t i) {
    return graph_.inputs[i] == kNoValue || slots_[graph_.inputs[i]].type == inputs[i];
  };
  size_t same = 0;
  while (same < inputs.size() && isAsBefore(same)) ++same;
  if (isBound_ && same == inputs.size()) return false;

  // After an error, nothing is taken to be as it was.
  const bool isFirst = !std::exchange(isBound_, false);
  for (Slot& slot : slots_) slot.hasChanged = false;
  for (size_t i = same; i < inputs.size(); ++i) setType(graph_.inputs[i], inputs[i]);
  const auto hasChanged = [&](ValueId id) { return id != kNoValue && slots_[id].hasChanged; };
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Graph::Node& node = graph_.nodes[i];
    if (!isFirst && std::ranges::none_of(node.inputs, hasChanged)) continue;
    try {
      node.is<Call>() != nullptr ? expandCall(node, nodes_[i]) : prepare(node, nodes_[i]);
    } catch (const ir::EpilogueMisfit&) {
      throw ValuesNeeded();
    } catch (...) {
      rethrowFrom(node);
    }
  }
  return isBound_ = true;
}

void Binding::prepare(const Graph::Node& node, BoundNode& bound) {
  SmallVector<ir::TensorType, 4> types;
  SmallVector<const HostBuffer*, 4> constants;
  for (const ValueId id : node.inputs) {
    types.push_back(id != kNoValue ? slots_[id].type : kAbsentType);
    const bool isConstant = id != kNoValue && graph_.values[id].constant.defined();
    constants.push_back(isConstant ? TensorAccess::node("op", slots_[id].elements)->host()
                                   : nullptr);
  }
  if (const auto* reshape = node.is<ir::Reshape>()) {
    return setType(node.outputs[0], reshape->infer(types));
  }
  const KernelFactory& factory = node.is<ir::Map>() != nullptr ? cpu::mapKernel()
                                 : node.is<ir::ConvolutionChain>() != nullptr
                                     ? cpu::chainKernel()
                                     : *findKernel(node.op.type(), cpuBackend().name());
  if (factory.takes != nullptr && !factory.takes(types)) throw ValuesNeeded();
  bound.kernel.prepare(factory, node.op, types, Constants(constants));
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    setType(node.outputs[i], bound.kernel.get()->results[i]);
  }
}

void Binding::expandCall(const Graph::Node& node, BoundNode& bound) {
  SmallVector<Argument, 4> arguments;
  SmallVector<ir::TensorType, 4> types;
  for (const ValueId id : node.inputs) {
    const Slot* slot = id != kNoValue ? &slots_[id] : nullptr;
    arguments.push_back({slot != nullptr ? &slot->type : nullptr,
                         slot != nullptr && slot->elements.defined() ? &slot->elements : nullptr});
    types.push_back(slot != nullptr ? slot->type : kAbsentType);
  }
  Graph traced = expand(node.op.as<Call>(), arguments, folder_);
  if (!traced.nodes.empty()) {
    removeDeadNodes(traced);
    foldConstants(traced, folder_);
    fuseElementwise(traced);
  }
  for (Graph::Node& part : traced.nodes) part.origin = node.origin;
  if (traced.outputs.size() != node.outputs.size()) throw ValuesNeeded();
  bound.expansion = std::make_unique<BoundNode::Expansion>(std::move(traced), folder_);
  bound.expansion->binding.bind(types);

  const Graph& graph = bound.expansion->graph;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if ((node.outputs[i] == kNoValue) != (graph.outputs[i] == kNoValue)) throw ValuesNeeded();
    if (node.outputs[i] == kNoValue) continue;
    // The nodes after this one were traced on these terms.
    const Graph::Value& before = graph_.values[node.outputs[i]];
    const Graph::Value& now = graph.values[graph.outputs[i]];
    if (now.type.dtype != before.type.dtype || now.type.shape.rank() != before.type.shape.rank() ||
        (before.known == Known::bound && !now.constant.defined())) {
      throw ValuesNeeded();
    }
    setType(node.outputs[i], now.type, now.constant);
  }
}

Place Binding::placeOf(ValueId id, Steps& steps) {
  if (id == kNoValue) return {-1, &kAbsentType};
  Slot& slot = slots_[id];
  if (slot.place.storage < 0 && slot.elements.defined()) {
    slot.place = {
        steps.add({Storage::Kind::given, slot.type.dtype, slot.elements.size(), &slot.elements}),
        &slot.type};
  }
  return slot.place;
}

SmallVector<Place, 4> Binding::addTo(Steps& steps, std::span<const Place> inputs) {
  const auto put = [&](ValueId id, int storage) {
    if (id != kNoValue && !slots_[id].elements.defined())
      slots_[id].place = {storage, &slots_[id].type};
  };
  const auto placesOf = [&](std::span<const ValueId> ids) {
    SmallVector<Place, 4> places;
    for (const ValueId id : ids) places.push_back(placeOf(id, steps));
    return places;
  };
  for (Slot& slot : slots_) slot.place = {};
  for (size_t i = 0; i < inputs.size(); ++i) put(graph_.inputs[i], inputs[i].storage);

  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Graph::Node& node = graph_.nodes[i];
    if (const auto& expansion = nodes_[i].expansion) {
      if (expansion->graph.nodes.empty() && std::ranges::all_of(node.outputs, [&](ValueId id) {
            return id == kNoValue || slots_[id].elements.defined();
          })) {
        continue;
      }
      const auto results = expansion->binding.addTo(steps, placesOf(node.inputs));
      for (size_t j = 0; j < results.size(); ++j) put(node.outputs[j], results[j].storage);
    } else if (const Kernel* kernel = nodes_[i].kernel.get()) {
      Step step{kernel, &node, placesOf(node.inputs), {}};
      for (size_t j = 0; j < node.outputs.size(); ++j) {
        const auto& [dtype, shape] = kernel->results[j];
        const bool isOwn = kernel->makesOutputs || dtype == DType::string;
        step.outputs.push_back(steps.add(
            {isOwn ? Storage::Kind::own : Storage::Kind::arena, dtype, shape.elements()}));
        put(node.outputs[j], step.outputs.back());
      }
      steps.list.push_back(std::move(step));
    } else {
      put(node.outputs[0], placeOf(node.inputs[0], steps).storage);
    }
  }
  return placesOf(graph_.outputs);
}

}  // namespace weft::runtime

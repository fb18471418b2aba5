#include "runtime/tracer.h"

#include <weft/create.h>

#include <set>

#include "backends/kernel_registry.h"
#include "eager/apply.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"
#include "ir/elementwise/op_table.h"
#include "runtime/foresight.h"
#include "runtime/model/weights.h"
#include "runtime/objects.h"
#include "runtime/opaque.h"

namespace weft::runtime {
namespace {

/// A call that would add more nodes than this, as by unrolling a long loop, runs eagerly.
constexpr size_t kMostNodesInCall = 20000;

/// One with more is better planned apart than traced for each shape with no passes.
constexpr size_t kMostNodesInLateCall = 256;

/// Whether neither this op nor the library's function for it writes a length into the graph.
bool takesAnyLengths(const ir::OpType& type) {
  static const auto* const names = new std::set<std::string_view>{"All",
                                                                  "Any",
                                                                  "ArgMax",
                                                                  "ArgMin",
                                                                  "AvgPool",
                                                                  "AvgPool3D",
                                                                  "BatchMatMul",
                                                                  "Cast",
                                                                  "Concat",
                                                                  "ConcatV2",
                                                                  "Conv2D",
                                                                  "Conv3D",
                                                                  "Convolution",
                                                                  "Cumsum",
                                                                  "DepthwiseConv2dNative",
                                                                  "FusedBatchNorm",
                                                                  "FusedConv2D",
                                                                  "FusedDepthwiseConv2D",
                                                                  "GatherV2",
                                                                  "Identity",
                                                                  "IntegerConv",
                                                                  "IntegerMatMul",
                                                                  "LayerNorm",
                                                                  "MatMulWithEpilogue",
                                                                  "Max",
                                                                  "MaxPool",
                                                                  "MaxPool3D",
                                                                  "Min",
                                                                  "PadV2",
                                                                  "Prod",
                                                                  "QuantizeByRange",
                                                                  "RmsNorm",
                                                                  "Softmax",
                                                                  "Sum",
                                                                  "Transpose",
                                                                  "_FusedMatMul"};
  // An element-wise op comes this way if a program has its own kernel for it, on any backend.
  return names->contains(type.schema.name) || (type.isOverridden && opOfKernel(type.schema.name));
}

/// Whether an executor can run the op as one step, or with none.
bool isStep(ir::OpRef op, ir::Types inputs) {
  if (&op.type() == &ir::typeOf<ir::Reshape>) return true;
  const KernelFactory* factory = findKernel(op.type(), cpuBackend().name());
  return factory != nullptr && (factory->takes == nullptr || factory->takes(inputs));
}

template <class T>
class Restoring {
 public:
  Restoring(T& place, T value) : place_(place), previous_(std::exchange(place, std::move(value))) {}
  Restoring(const Restoring&) = delete;
  Restoring& operator=(const Restoring&) = delete;
  ~Restoring() { place_ = std::move(previous_); }

 private:
  T& place_;
  T previous_;
};

}  // namespace

class Tracer::Placeholder final : public Buffer {
 public:
  Placeholder(std::shared_ptr<Tracer*> owner, ValueId value, const ir::TensorType& type)
      : Buffer(type.dtype, type.shape.elements()), tracer(std::move(owner)), id(value) {}

  HostBuffer download() const override {
    Tracer* const live = *tracer;
    if (live == nullptr) {
      fail("compile", "a tensor from inside the function was kept, and has no values outside it");
    }
    if (live != current() || live->graph_.values[id].known != Known::constant) throw ValuesNeeded();
    const Tensor value = live->folder_.valuesOf(live->graph_, {&id, 1})[0];
    return TensorAccess::node("constant", value)->inMainMemory()->download();
  }

  const std::shared_ptr<Tracer*> tracer;
  const ValueId id;
};

Tracer::Tracer(ConstantFolder& folder, Sampler* sampler) : folder_(folder), sampler_(sampler) {}

Tracer::~Tracer() { *self_ = nullptr; }

const Tracer::Placeholder* Tracer::placeholderIn(const Tensor& x) const {
  if (!x.defined()) return nullptr;
  const auto* found =
      dynamic_cast<const Placeholder*>(TensorAccess::node("op", x)->bufferOn(nowhere()));
  return found != nullptr && found->tracer == self_ ? found : nullptr;
}

Known Tracer::knownOf(const Tensor& x) const {
  const Placeholder* placeholder = placeholderIn(x);
  return placeholder != nullptr ? graph_.values[placeholder->id].known : Known::constant;
}

bool Tracer::isSmallConstant(const Tensor& x) const {
  return !x.defined() || (x.size() <= kSmallConstant && placeholderIn(x) == nullptr);
}

bool Tracer::varies(const Tensor& x) const {
  const Known known = knownOf(x);
  return known == Known::varying || known == Known::bound;
}

Tensor Tracer::placeholderFor(ValueId id) {
  const ir::TensorType& type = graph_.values[id].type;
  return TensorAccess::make(type.shape,
                            storedNode(std::make_shared<Placeholder>(self_, id, type), nowhere()));
}

Tensor Tracer::addInput(const ir::TensorType& type, Known known) {
  return placeholderFor(graph_.inputs.emplace_back(graph_.add({known, type})));
}

ValueId Tracer::valueOf(const Tensor& x) {
  if (!x.defined()) return kNoValue;
  if (const Placeholder* placeholder = placeholderIn(x)) return placeholder->id;
  NodePtr node = TensorAccess::node("op", x);
  const auto found = constants_.find(node.get());
  if (found != constants_.end() && graph_.values[found->second].type.shape == x.shape()) {
    return found->second;
  }
  const Recorder::Scope untraced(nullptr);
  compute(node);
  // This is also where an object, or another tracer's placeholder, is refused.
  const auto elements = weightIn(x) != nullptr ? nullptr : node->inMainMemory();
  if (node->isBorrowed()) node = TensorAccess::node("op", tensor(elements->download(), x.shape()));
  return constants_[node.get()] = graph_.addConstant(TensorAccess::make(x.shape(), node));
}

Results Tracer::addNode(ir::OpRef op, TensorSpan inputs, const ir::ResultTypes& types) {
  if (graph_.nodes.size() >= mostNodes_) throw ValuesNeeded("one node of a model is too long");
  Graph::Node node{ir::AnyOp(op), {}, {}, origin_};
  Known known = isRandom(op) || node.is<Opaque>() != nullptr ? Known::fixed : Known::constant;
  for (const Tensor& x : inputs) {
    node.inputs.push_back(valueOf(x));
    known = std::max(known, varies(x) ? Known::varying : knownOf(x));
  }
  Results results;
  for (const ir::TensorType& type : types) {
    node.outputs.push_back(graph_.add({known, type}));
    results.push_back(placeholderFor(node.outputs.back()));
  }
  graph_.nodes.push_back(std::move(node));
  return results;
}

Results Tracer::addOpaque(ir::OpRef op, TensorSpan inputs) {
  ValueIds operands;
  for (const Tensor& x : inputs) operands.push_back(valueOf(x));
  const Opaque opaque = sampler_->sample(graph_, op, operands);
  return addNode(opaque, inputs, opaque.results);
}

bool Tracer::recordOp(ir::OpRef op, TensorSpan inputs, Results& results) {
  const std::string_view name = op.schema().name;
  const bool isOverridden = op.type().isOverridden && findKernel(name, cpuBackend().name());
  const bool isOwn =
      isOverridden || (op.type().isOverridden && op.type().id < 0 && !findComposedKernel(name));
  if (isOwn && sampler_ != nullptr) {
    results = addOpaque(op, inputs);
    return true;
  }
  const auto isSmall = [&](const Tensor& x) { return isSmallConstant(x); };
  if (!isRandom(op) && std::ranges::all_of(inputs, isSmall)) return false;
  SmallVector<ir::TensorType, 4> types;
  for (const Tensor& x : inputs) types.push_back(typeOf(x));

  if (&op.type() == &ir::typeOf<ir::Mean> && isFloating(types[0].dtype) && !isOverridden) {
    const ir::TensorType type = op.as<ir::Mean>().infer(types).result;
    results = addNode(ir::Folding{op.as<ir::Mean>(), Reduction::Kind::sum, true}, inputs, {type});
    return true;
  }
  if (std::ranges::any_of(inputs, [&](const Tensor& x) { return varies(x); }) &&
      !takesAnyLengths(op.type())) {
    throw ValuesNeeded();
  }
  if (isOverridden || !isStep(op, types)) return false;
  const ir::ResultTypes given = op.type().infer(op.parameters(), types);
  for (const ir::TensorType& type : given) {
    if (std::ranges::count(type.shape, ir::kUnknownLength) == 0) continue;
    const auto isConstant = [&](const Tensor& x) { return knownOf(x) == Known::constant; };
    if (std::ranges::all_of(inputs, isConstant)) return false;
    if (sampler_ == nullptr) throw ValuesNeeded();
    results = addOpaque(op, inputs);
    return true;
  }
  results = addNode(op, inputs, given);
  return true;
}

std::optional<Tensor> Tracer::recordPrimitive(Op op, DType dtype, const Shape& shape,
                                              Operands operands,
                                              const std::shared_ptr<const UserFunction>& user) {
  const auto isSmall = [&](const Tensor* x) { return isSmallConstant(*x); };
  if (shape.elements() <= kSmallConstant && std::ranges::all_of(operands, isSmall)) {
    return std::nullopt;
  }
  SmallVector<Tensor, kMaxOperands> inputs;
  for (const Tensor* operand : operands) inputs.push_back(*operand);
  ir::Primitive primitive{op, dtype, {}, user};
  if (op == Op::cast && shape != inputs[0].shape()) primitive.shape = shape;
  return addNode(primitive, inputs, {{dtype, shape}})[0];
}

std::optional<Tensor> Tracer::recordReduction(const ir::ReducePlan& plan, const Tensor& terms) {
  if (isSmallConstant(terms)) return std::nullopt;
  ir::Folding folding{{ir::Ints(), plan.result.shape.rank() == terms.rank()}, plan.reduction.kind};
  for (int axis = 0; axis < terms.rank(); ++axis) {
    if (plan.axes[axis]) folding.axis->push_back(axis);
  }
  return addNode(folding, {terms}, {folding.infer(std::array{typeOf(terms)}).result})[0];
}

Tensors Tracer::evaluate(const Tensors& constants) {
  std::vector<ValueId> ids;
  for (const Tensor& x : constants) {
    if (const Placeholder* placeholder = placeholderIn(x)) ids.push_back(placeholder->id);
  }
  if (ids.empty()) return constants;
  Tensors folded = folder_.valuesOf(graph_, ids);
  Tensors values = constants;
  auto next = folded.begin();
  for (Tensor& x : values) {
    if (placeholderIn(x) != nullptr) x = std::move(*next++);
  }
  return values;
}

Tensors Tracer::call(const Graph::Node& node, Tensors inputs) {
  const Call& call = node.op.as<Call>();
  if (call.tracing >= (isForeseeing() ? Tracing::never : Tracing::forTypes)) {
    throw ValuesNeeded("a model that it calls has a loop, a state or random numbers");
  }
  const Restoring origin(origin_, node.origin ? node.origin : origin_);
  const Restoring limit(mostNodes_, graph_.nodes.size() + kMostNodesInCall);
  if (std::ranges::none_of(inputs, [&](const Tensor& x) { return varies(x); })) {
    return call.run(std::move(inputs));
  }
  const auto isComputed = [&](const Tensor& x) { return knownOf(x) >= Known::fixed; };
  // Many functions leave out what is empty, and their trace would go on doing so.
  const auto isEmptyNow = [&](const Tensor& x) { return varies(x) && x.size() == 0; };
  if (call.tracing == Tracing::anyLengths && std::ranges::any_of(inputs, isComputed) &&
      std::ranges::none_of(inputs, isEmptyNow)) {
    try {
      return call.run(inputs);
    } catch (const ValuesNeeded&) {
      return addLateCall(node, inputs);
    }
  }
  return addLateCall(node, inputs);
}

Tensors Tracer::addLateCall(const Graph::Node& node, const Tensors& inputs) {
  Graph::Node late{node.op, {}, {}, origin_};
  Tensors elements;
  std::vector<ir::TensorType> types;
  for (const Tensor& x : inputs) {
    late.inputs.push_back(valueOf(x));
    types.push_back(typeOf(x));
    const Known known = knownOf(x);
    elements.push_back(known == Known::bound      ? boundValues_.at(late.inputs.back())
                       : known == Known::constant ? x
                                                  : Tensor());
  }
  elements = evaluate(elements);
  std::vector<Argument> arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    arguments.push_back({inputs[i].defined() ? &types[i] : nullptr,
                         elements[i].defined() ? &elements[i] : nullptr});
  }

  const Graph expansion = expand(node.op.as<Call>(), arguments, folder_);
  if (expansion.nodes.size() > kMostNodesInLateCall) throw ValuesNeeded();
  Tensors results;
  for (const ValueId output : expansion.outputs) {
    if (output == kNoValue) {
      late.outputs.push_back(kNoValue);
      results.emplace_back();
      continue;
    }
    const Graph::Value& value = expansion.values[output];
    const bool isBound = value.constant.defined();
    late.outputs.push_back(graph_.add({isBound ? Known::bound : Known::varying, value.type}));
    if (isBound) boundValues_[late.outputs.back()] = value.constant;
    results.push_back(placeholderFor(late.outputs.back()));
  }
  graph_.nodes.push_back(std::move(late));
  return results;
}

Graph Tracer::finish(const Tensors& outputs) {
  for (const Tensor& x : outputs) graph_.outputs.push_back(valueOf(x));
  return std::move(graph_);
}

Graph expand(const Call& call, std::span<const Argument> arguments, ConstantFolder& folder) {
  Tracer tracer(folder);
  Tensors inputs;
  inputs.reserve(arguments.size());
  for (const auto [type, elements] : arguments) {
    if (type != nullptr && elements == nullptr) {
      inputs.push_back(tracer.addInput(*type, Known::fixed));
    } else {
      tracer.skipInput();
      inputs.push_back(elements != nullptr ? *elements : Tensor());
    }
  }
  Tensors results = call.run(std::move(inputs));
  for (Tensor& result : results) {
    if (objectIn(result) != nullptr) throw ValuesNeeded();
    if (tracer.knownOf(result) == Known::constant) result = tracer.evaluate({result})[0];
  }
  return tracer.finish(results);
}

}  // namespace weft::runtime

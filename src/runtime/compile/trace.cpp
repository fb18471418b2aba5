#include "runtime/compile/trace.h"

#include <bit>

#include "eager/apply.h"
#include "eager/bare_number.h"
#include "eager/recording/effects.h"
#include "eager/variable.h"
#include "runtime/opaque.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

bool areSameNumber(const std::optional<ExactNumber>& a, const std::optional<ExactNumber>& b) {
  if (!a || !b) return !a && !b;
  return std::bit_cast<uint64_t>(a->nearest()) == std::bit_cast<uint64_t>(b->nearest()) &&
         a->toInt64() == b->toInt64();
}

/// Marks the values that follow from constants, once some inputs have become constants.
void spreadConstants(Graph& graph) {
  const auto isConstant = [&](ValueId id) {
    return id == kNoValue || graph.values[id].known == Known::constant;
  };
  for (const Graph::Node& node : graph.nodes) {
    if (isRandom(node.op) || node.is<Opaque>() != nullptr ||
        !std::ranges::all_of(node.inputs, isConstant))
      continue;
    for (const ValueId id : node.outputs) graph.values[id].known = Known::constant;
  }
}

}  // namespace

class Trace::Recording final : Effects {
 public:
  Recording(Trace& trace, Tracer& tracer, const Tensors& arguments, Cleanups& cleanups)
      : trace_(trace), tracer_(tracer), arguments_(arguments), cleanups_(cleanups) {}

  Tensors addArguments() {
    Tensors placeholders;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].defined()) {
        tracer_.skipInput();
        placeholders.emplace_back();
        continue;
      }
      placeholders.push_back(tracer_.addInput(typeOf(arguments_[i]), Known::fixed));
      addOrigin(placeholders.back(), [i](const Tensors& arguments) { return arguments[i]; });
    }
    return placeholders;
  }

  /// Appends the last value of each variable that was assigned.
  void addAssignments(Tensors& outputs) {
    for (const auto& [id, use] : variables_) {
      if (!use.isAssigned) continue;
      if (use.source) trace_.sources_[*use.source].isSteady = false;
      trace_.assigned_.push_back(use.variable);
      outputs.push_back(use.value);
    }
  }

 private:
  /// Gives the real tensor that a placeholder stands for.
  using Lookup = std::function<Tensor(const Tensors& arguments)>;

  struct Use {
    Variable variable;
    Tensor value = {};
    std::optional<size_t> source = {};
    bool isAssigned = false;
  };

  void addOrigin(const Tensor& placeholder, Lookup lookup) {
    origins_[TensorAccess::node("compile", placeholder)] = std::move(lookup);
  }

  Use& useOf(const Variable& variable) {
    const auto [place, isNew] = variables_.try_emplace(variable.id(), Use{variable});
    // Gradients were traced for the variables that were trainable.
    if (isNew)
      addGuard([variable, was = variable.trainable()] { return variable.trainable() == was; });
    return place->second;
  }

  Tensor read(const Variable& variable) override {
    Use& use = useOf(variable);
    if (use.value.defined()) return use.value;
    use.source = trace_.sources_.size();
    use.value =
        addSource({variable.dtype(), variable.shape()}, [variable] { return variable.value(); });
    trace_.sources_.back().isSteady = true;
    addOrigin(use.value, [variable](const Tensors& /*arguments*/) { return variable.value(); });
    return use.value;
  }

  void assign(const Variable& variable, const Tensor& value) override {
    Use& use = useOf(variable);
    use.value = stopGradient(value);
    use.isAssigned = true;
  }

  std::optional<ExactNumber> numberBehind(const Tensor& x) override {
    const auto found = origins_.find(TensorAccess::node("compile", x));
    if (found == origins_.end()) return std::nullopt;
    const Recorder::Scope untraced(nullptr);
    const std::optional<ExactNumber> number = bareNumberOf(found->second(arguments_));
    trace_.guards_.emplace_back([lookup = found->second, number](const Tensors& arguments) {
      return areSameNumber(bareNumberOf(lookup(arguments)), number);
    });
    return number;
  }

  Tensor addSource(const ir::TensorType& type, std::function<Tensor()> source) override {
    trace_.sources_.push_back({std::move(source), false});
    return tracer_.addInput(type, Known::fixed);
  }

  void addAction(std::function<void()> action) override {
    trace_.actions_.push_back(std::move(action));
  }

  void addGuard(std::function<bool()> holds) override {
    trace_.guards_.emplace_back(
        [holds = std::move(holds)](const Tensors& /*arguments*/) { return holds(); });
  }

  void addCleanup(std::function<void(bool)> cleanup) override {
    cleanups_.push_back(std::move(cleanup));
  }

  Trace& trace_;
  Tracer& tracer_;
  const Tensors& arguments_;
  Cleanups& cleanups_;
  std::map<uint64_t, Use> variables_;
  std::map<NodePtr, Lookup> origins_;
};

Trace::Trace(const std::function<detail::Outcome(Tensors)>& f, const Tensors& arguments,
             ConstantFolder& folder, Cleanups& cleanups)
    : folder_(folder) {
  Sampler sampler([&] {
    Tensors inputs = arguments;
    for (const Source& source : sources_) inputs.push_back(source.read());
    return inputs;
  });
  Tracer tracer(folder, &sampler);
  Recording recording(*this, tracer, arguments, cleanups);
  detail::Outcome outcome = f(recording.addArguments());
  resultCount_ = outcome.tensors.size();
  recording.addAssignments(outcome.tensors);
  frame_ = std::move(outcome.frame);
  graph_ = tracer.finish(outcome.tensors);
  for (const Graph::Node& node : graph_.nodes) {
    if (node.is<Opaque>() != nullptr) graph_.outputs.push_back(node.outputs[0]);
  }
}

bool Trace::holdsFor(const Tensors& arguments) const {
  return std::ranges::all_of(guards_, [&](const auto& holds) { return holds(arguments); });
}

std::shared_ptr<const Trace::Planned> Trace::plannedFor(std::span<const Tensor> sources) const {
  const auto nodeOf = [&](size_t i) -> const NodePtr& {
    return TensorAccess::node("compile", sources[i]);
  };
  const std::lock_guard lock(mutex_);
  const auto hasChanged = [&](size_t i) {
    return planned_->constants[i] && planned_->constants[i] != nodeOf(i);
  };
  size_t same = 0;
  while (planned_ && same < sources.size() && !hasChanged(same)) ++same;
  if (planned_ && same == sources.size()) return planned_;

  Graph graph = graph_;
  std::vector<NodePtr> constants(sources.size());
  const std::span inputs = std::span(graph.inputs).last(sources.size());
  // Constants are folded in main memory, which another backend's variables would have to visit.
  const bool isOnCpu = &currentBackend() == &cpuBackend();
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!isOnCpu || !sources_[i].isSteady || nodeOf(i)->isBorrowed()) continue;
    if (planned_ && planned_->constants[i] != nodeOf(i)) continue;
    constants[i] = nodeOf(i);
    graph.values[std::exchange(inputs[i], kNoValue)] = {Known::constant, typeOf(sources[i]),
                                                        sources[i]};
  }
  spreadConstants(graph);
  return planned_ = std::make_shared<Planned>(std::move(graph), std::move(constants), folder_);
}

detail::Outcome Trace::run(Tensors& arguments) const {
  Tensors inputs = std::move(arguments);
  inputs.reserve(graph_.inputs.size());
  for (const Source& source : sources_) inputs.push_back(source.read());
  Tensors outputs;
  try {
    outputs = plannedFor(std::span(inputs).last(sources_.size()))->executable.run(inputs);
  } catch (const ValuesNeeded&) {
    inputs.resize(inputs.size() - sources_.size());
    arguments = std::move(inputs);
    throw;
  }

  std::vector<NodePtr> values;
  values.reserve(assigned_.size());
  for (const Tensor& x : std::span(outputs).subspan(resultCount_, assigned_.size())) {
    values.push_back(TensorAccess::node("assign", x));
  }
  compute(values);  // Another backend may have put that off, and it may yet fail.
  for (size_t i = 0; i < assigned_.size(); ++i) assigned_[i].assign(outputs[resultCount_ + i]);
  for (const auto& action : actions_) action();
  outputs.resize(resultCount_);
  return {frame_, std::move(outputs)};
}

}  // namespace weft::runtime

#include "runtime/plan.h"

#include "eager/apply.h"
#include "runtime/interpreter.h"
#include "runtime/objects.h"
#include "runtime/tracer.h"

namespace weft::runtime {

Parameter Parameter::of(const Tensor& x) {
  if (!x.defined()) return {Kind::absent, {}};
  return {objectIn(x) != nullptr ? Kind::object : Kind::fixed, typeOf(x)};
}

bool Parameter::resembles(const Tensor& x) const {
  if (!x.defined() || kind == Kind::absent) return !x.defined() && kind == Kind::absent;
  return x.dtype() == type.dtype && x.rank() == type.shape.rank() &&
         (objectIn(x) != nullptr) == (kind == Kind::object);
}

bool Parameter::accepts(const Tensor& x) const {
  return resembles(x) && (kind != Kind::fixed || x.shape() == type.shape);
}

/// One pass over a graph with a tracer, which sorts its nodes into the plan's three parts.
class Plan::Tracing {
 public:
  /// A list can be traced through only if it stays inside the trace.
  Tracing(const Graph& source, const std::vector<Parameter>& parameters, const Tensors& inputs,
          ConstantFolder& folder, bool tracesLists)
      : graph(source),
        tracer_(folder),
        tensors_(source.values.size()),
        ready_(source.values.size(), Ready::traced) {
    for (size_t id = 0; id < tensors_.size(); ++id) {
      tensors_[id] = graph.values[id].constant;
      if (objectIn(tensors_[id]) != nullptr) ready_[id] = Ready::given;
    }
    for (size_t i = 0; i < inputs.size(); ++i) addInput(graph.inputs[i], parameters[i]);
    for (const Graph::Node& node : graph.nodes) trace(node, tracesLists);
    forRest = cutAt(Ready::eager, graph.outputs);
    forEager = cutAt(Ready::given, forRest);
  }

  bool leaksList() const {
    return std::ranges::any_of(forEager, [&](ValueId id) {
      return ready_[id] == Ready::traced && objectIn(tensors_[id]) != nullptr;
    });
  }

  bool isComplete() const {
    return std::ranges::all_of(
        graph.outputs, [&](ValueId id) { return id == kNoValue || ready_[id] == Ready::traced; });
  }

  bool hasRest() const {
    return std::ranges::any_of(
        graph.outputs, [&](ValueId id) { return id != kNoValue && ready_[id] == Ready::rest; });
  }

  /// Writes into `graph` the constants that the trace found for the later parts, which then no
  /// longer take them as inputs.
  void settleConstants() {
    const auto isConstant = [&](ValueId id) {
      return ready_[id] == Ready::traced && tracer_.knownOf(tensors_[id]) == Known::constant;
    };
    std::vector<ValueId> ids;
    std::ranges::copy_if(forEager, std::back_inserter(ids), isConstant);
    const Tensors constants = tracer_.evaluate(tensorsOf(ids));
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!constants[i].defined()) continue;
      compute(TensorAccess::node("constant", constants[i]));
      graph.values[ids[i]].constant = constants[i];
    }
    const auto isSettled = [&](ValueId id) { return graph.values[id].constant.defined(); };
    std::erase_if(forEager, isSettled);
    std::erase_if(forRest, isSettled);
  }

  Graph finish(std::span<const ValueId> outputs) { return tracer_.finish(tensorsOf(outputs)); }

  Graph graph;
  std::vector<ValueId> forEager;  ///< What the eager part takes, for itself or to pass on.
  std::vector<ValueId> forRest;

 private:
  /// The part after which a value is there.
  enum class Ready : uint8_t { traced, given, eager, rest };

  void addInput(ValueId id, const Parameter& parameter) {
    if (parameter.kind == Parameter::Kind::object) ready_[id] = Ready::given;
    if (parameter.kind < Parameter::Kind::fixed) return tracer_.skipInput();
    const bool isFixed = parameter.kind == Parameter::Kind::fixed;
    tensors_[id] = tracer_.addInput(parameter.type, isFixed ? Known::fixed : Known::varying);
  }

  Tensors tensorsOf(std::span<const ValueId> ids) const {
    Tensors list;
    for (const ValueId id : ids) list.push_back(id != kNoValue ? tensors_[id] : Tensor());
    return list;
  }

  std::optional<Tensors> tryToTrace(const Graph::Node& node, bool tracesLists) const {
    try {
      Tensors results = runNode(node, tensorsOf(node.inputs));
      const auto isObject = [](const Tensor& x) { return objectIn(x) != nullptr; };
      if (tracesLists || std::ranges::none_of(results, isObject)) return results;
      return std::nullopt;
    } catch (const ValuesNeeded&) {
      return std::nullopt;
    }
  }

  void trace(const Graph::Node& node, bool tracesLists) {
    Ready latest = Ready::traced;
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) latest = std::max(latest, ready_[id]);
    }
    auto results = latest == Ready::traced ? tryToTrace(node, tracesLists) : std::nullopt;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ValueId id = node.outputs[i];
      if (id == kNoValue) continue;
      if (results) tensors_[id] = std::move((*results)[i]);
      ready_[id] = results ? Ready::traced : latest <= Ready::given ? Ready::eager : Ready::rest;
    }
  }

  /// The values, there by the end of this part, from which later nodes compute the wanted ones.
  std::vector<ValueId> cutAt(Ready part, std::span<const ValueId> wanted) const {
    std::vector<bool> isThere(ready_.size());
    for (size_t id = 0; id < ready_.size(); ++id) isThere[id] = ready_[id] <= part;
    std::vector<bool> isListed(ready_.size());
    std::vector<ValueId> cut;
    const auto list = [&](std::span<const ValueId> ids) {
      for (const ValueId id : ids) {
        if (id == kNoValue || !isThere[id] || isListed[id]) continue;
        isListed[id] = true;
        if (!graph.values[id].constant.defined()) cut.push_back(id);
      }
    };
    list(wanted);
    const std::vector<bool> needed = nodesNeeded(graph, wanted, isThere);
    for (size_t i = 0; i < needed.size(); ++i) {
      if (needed[i]) list(graph.nodes[i].inputs);
    }
    return cut;
  }

  Tracer tracer_;
  Tensors tensors_;
  std::vector<Ready> ready_;
};

Plan::Plan(const Graph& graph, std::vector<Parameter> parameters, const Tensors& inputs,
           const Stage& stage)
    : parameters_(std::move(parameters)), backend_(currentBackend()), folder_(stage.folder) {
  // Nothing would notice that the lengths inside a list vary.
  const bool varies =
      std::ranges::count(parameters_, Parameter::Kind::varying, &Parameter::kind) > 0;
  std::optional<Tracing> tracing;
  tracing.emplace(graph, parameters_, inputs, *folder_, !varies);
  if (tracing->leaksList()) tracing.emplace(graph, parameters_, inputs, *folder_, false);

  std::vector<ValueId> outputs = graph.outputs;
  if (!tracing->isComplete()) {
    tracing->settleConstants();
    std::vector<ValueId> passed;
    outputs.clear();
    for (const ValueId id : tracing->forEager) {
      const size_t input = std::ranges::find(graph.inputs, id) - graph.inputs.begin();
      if (input < inputs.size()) passedInputs_.push_back(input);
      (input < inputs.size() ? passed : outputs).push_back(id);
    }
    passed.insert(passed.begin(), outputs.begin(), outputs.end());
    eager_ =
        subgraph(tracing->graph, passed, tracing->hasRest() ? tracing->forRest : graph.outputs);
    if (tracing->hasRest()) {
      rest_ = std::make_unique<Function>(subgraph(tracing->graph, tracing->forRest, graph.outputs),
                                         Stage{stage.number + 1, folder_});
    }
  }
  Graph traced = tracing->finish(outputs);
  tracing.reset();
  traced_.emplace(std::move(traced), *folder_, Rounding::mayChange);
}

std::optional<Tensors> Plan::run(Tensors& inputs) const {
  Tensors values;
  try {
    if (!traced_->graph().outputs.empty()) values = traced_->run(inputs);
  } catch (const ValuesNeeded&) {
    return std::nullopt;
  }
  if (eager_.outputs.empty()) return values;
  for (const size_t input : passedInputs_) values.push_back(std::move(inputs[input]));
  inputs.clear();
  values = interpret(eager_, std::move(values));
  return rest_ ? (*rest_)(std::move(values)) : values;
}

void Plan::addGraphsTo(std::vector<Graph>& graphs) const {
  graphs.push_back(traced_->graph());
  if (!eager_.nodes.empty()) graphs.push_back(eager_);
  if (!rest_) return;
  for (Graph& graph : rest_->plannedGraphs()) graphs.push_back(std::move(graph));
}

}  // namespace weft::runtime

#include "runtime/function.h"

#include <set>

#include "eager/node.h"
#include "eager/recording/tape.h"
#include "runtime/interpreter.h"
#include "runtime/objects.h"
#include "runtime/plan.h"
#include "runtime/run_scope.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

constexpr size_t kMostPlans = 8;

/// Each stage copies what is left of the graph. One that stops the trace so often runs eagerly.
constexpr int kMostStages = 8;

bool isWatched(const Tensor& x) {
  const auto* list = dynamic_cast<const TensorList*>(Tape::isRecording() ? objectIn(x) : nullptr);
  return list != nullptr ? std::ranges::any_of(list->items, Tape::watches) : Tape::watches(x);
}

}  // namespace

/// The plans for one set of values of the variables.
struct Function::Plans {
  using List = std::vector<std::shared_ptr<const Plan>>;

  /// Whether a plan is for this backend, and each of its parameters passes a test of its input.
  static bool suits(const Plan& plan, const Tensors& inputs,
                    bool (Parameter::*test)(const Tensor&) const) {
    return &plan.backend() == &currentBackend() &&
           std::ranges::equal(plan.parameters(), inputs, std::mem_fn(test));
  }

  std::shared_ptr<const List> latest() {
    const std::lock_guard lock(mutex);
    return list;
  }

  /// An input varies if it did in a plan before, or has other lengths now.
  std::vector<Parameter> parametersFor(const Tensors& inputs) {
    std::vector<Parameter> parameters;
    for (const Tensor& x : inputs) parameters.push_back(Parameter::of(x));
    // Only an executor checks that a plan still holds for other lengths.
    if (&currentBackend() != &cpuBackend()) return parameters;
    const auto plans = latest();
    for (const auto& plan : *plans) {
      if (!suits(*plan, inputs, &Parameter::resembles)) continue;
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Parameter& before = plan->parameters()[i];
        if (before.kind == Parameter::Kind::varying || !before.accepts(inputs[i])) {
          parameters[i].kind = Parameter::Kind::varying;
        }
      }
    }
    return parameters;
  }

  void add(std::shared_ptr<const Plan> plan) {
    const std::lock_guard lock(mutex);
    List longer = *list;
    if (longer.size() == kMostPlans) longer.erase(longer.begin());
    longer.push_back(std::move(plan));
    list = std::make_shared<List>(std::move(longer));
  }

  std::vector<NodePtr> weights;
  Graph graph;          ///< With the weights as constants.
  std::mutex planning;  ///< So that threads that arrive together make one plan.
  std::mutex mutex;     ///< Guards `list`.
  std::shared_ptr<const List> list = std::make_shared<List>();  ///< Oldest first.
};

Function::Function(Graph graph, Stage stage)
    : graph_(subgraph(graph, graph.inputs, graph.outputs)), stage_(std::move(stage)) {
  if (!stage_.folder) stage_.folder = std::make_shared<ConstantFolder>();
  std::set<uint64_t> seen;
  const auto add = [&](const Variable& variable) {
    if (seen.insert(variable.id()).second) variables_.push_back(variable);
  };
  for (const Graph::Value& value : graph_.values) {
    if (value.variable) add(*value.variable);
  }
  for (const Graph::Node& node : graph_.nodes) {
    const Call* call = node.is<Call>();
    if (call == nullptr) continue;
    for (const auto& function : call->subgraphs) std::ranges::for_each(function->variables(), add);
  }
}

Function::~Function() = default;

std::shared_ptr<Function::Plans> Function::currentPlans() const {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Plans> plans = plans_;
  lock.unlock();
  bool areCurrent = plans != nullptr;
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Tensor value = variables_[i].value();
    if (Tape::watches(value)) return nullptr;
    areCurrent = areCurrent && TensorAccess::node("variable", value) == plans->weights[i];
  }
  if (areCurrent) return plans;

  lock.lock();
  std::vector<NodePtr> weights;
  weights.reserve(variables_.size());
  for (const Variable& variable : variables_)
    weights.push_back(TensorAccess::node("variable", variable.value()));
  if (plans_ && plans_->weights == weights) return plans_;
  plans = std::make_shared<Plans>();
  plans->weights = std::move(weights);
  plans->graph = graph_;
  for (Graph::Value& value : plans->graph.values) {
    if (value.variable) value.constant = std::exchange(value.variable, std::nullopt)->value();
  }
  return plans_ = plans;
}

Tensors Function::operator()(Tensors inputs) const {
  if (inputs.size() != graph_.inputs.size()) {
    fail("graph", "it takes {} inputs, but was given {}", graph_.inputs.size(), inputs.size());
  }
  if (Tracer::current() != nullptr || stage_.number >= kMostStages)
    return interpret(graph_, std::move(inputs));
  RunScope::throwIfCancelled();
  const auto plans = std::ranges::any_of(inputs, isWatched) ? nullptr : currentPlans();
  if (!plans) return interpret(graph_, std::move(inputs));
  while (true) {
    const auto tried = plans->latest();
    for (const auto& plan : *tried) {
      if (!Plans::suits(*plan, inputs, &Parameter::accepts)) continue;
      if (std::optional<Tensors> results = plan->run(inputs)) return std::move(*results);
    }
    std::unique_lock lock(plans->planning);
    if (plans->latest() != tried) continue;
    const auto plan =
        std::make_shared<Plan>(plans->graph, plans->parametersFor(inputs), inputs, stage_);
    plans->add(plan);
    lock.unlock();
    if (std::optional<Tensors> results = plan->run(inputs)) return std::move(*results);
    return interpret(graph_, std::move(inputs));
  }
}

std::vector<Graph> Function::plannedGraphs() const {
  std::unique_lock lock(mutex_);
  const auto plans = plans_ ? plans_->latest() : nullptr;
  lock.unlock();
  std::vector<Graph> graphs;
  if (plans && !plans->empty()) plans->back()->addGraphsTo(graphs);
  return graphs;
}

}  // namespace weft::runtime

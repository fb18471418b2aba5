// What all optimizers share: the state that they keep for each variable, and taking a step.
#include <fmt/format.h>
#include <weft/create.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/deferral/deferral.h"
#include "eager/deferral/policy.h"
#include "eager/recording/effects.h"
#include "eager/recording/tape.h"
#include "eager/variable.h"
#include "train/numbering.h"
#include "train/rule.h"

namespace weft::train {
namespace {

/// A deferred gradient is computed within its step's pass, unless that would split the pass.
void storeIfTooLong(const Tensor& gradient, int slots) {
  constexpr int kMostOpsInARule = 20;
  const NodePtr& node = TensorAccess::node("applyGradients", gradient);
  const auto expression = node->expression();
  if (!expression) return;
  Footprint whole = expression->footprint;
  whole.ops += kMostOpsInARule;
  whole.inputs += 1 + slots;
  whole.bytes += (1 + slots) * node->bytes();
  if (reasonToStore({*expression->backend, node->size(), whole, true, node->dtype()}) !=
      Reason::none) {
    compute(node);
  }
}

/// As `eval`, but it doesn't wait for a GPU.
void storeTogether(const Tensors& tensors) {
  std::vector<NodePtr> nodes;
  nodes.reserve(tensors.size());
  for (const Tensor& x : tensors) nodes.push_back(TensorAccess::node("applyGradients", x));
  compute(nodes);
}

/// A slot is a variable, so that a compiled step reads and assigns it like any other.
Variable slotHolding(const Tensor& value) { return Variable(value, {.trainable = false}); }

}  // namespace

/// The tensors that an optimizer keeps for one variable. For a narrow one they are float32.
struct Slots {
  size_t place;  ///< Among the variables, in the order of their first steps.
  Variables tensors;
  uint64_t owner = 0;  ///< The variable's id. 0 from `setWeights` until its next step.
};

namespace {

std::vector<std::string> namesInOrder(const std::map<std::string, Slots>& slots) {
  std::vector<std::string> names(slots.size());
  for (const auto& [name, kept] : slots) names[kept.place] = name;
  return names;
}

}  // namespace

struct Optimizer::State {
  Rule rule;
  double learningRate = 0;
  int64_t iterations = 0;
  std::map<std::string, Slots> slots = {};  ///< By the variable's name.
  Numbering numbering = {};
  bool isJustRestored = false;
  int64_t restorations = 0;  ///< Each gives it other slots than earlier traces have.
  int64_t tracedSteps = 0;   ///< In the trace that is being made, and so not yet in `iterations`.

  /// Throws if any of the variables can't take its step.
  void admit(const VariableGrads& grads) {
    Numbering extended = rule.slots.empty() ? Numbering() : numbering.with(rule.name, grads);
    std::map<std::string, uint64_t> owners;
    for (const auto& [variable, gradient] : grads) {
      if (!isFloating(variable.dtype())) {
        fail(rule.name, "it trains floats, but {} is {}", describe(variable), variable.dtype());
      }
      expectFit(rule.name, "the gradient", gradient, variable);
      if (rule.slots.empty()) continue;
      const std::string name = extended.nameOf(variable);
      const auto kept = slots.find(name);
      const bool isOwned = kept != slots.end() && kept->second.owner != 0;
      const uint64_t owner = isOwned ? kept->second.owner : variable.id();
      if (owners.try_emplace(name, owner).first->second != variable.id()) {
        fail(rule.name, "two variables are named '{}', but it keeps their state by name", name);
      }
      if (kept == slots.end()) continue;
      for (const Variable& slot : kept->second.tensors) {
        if (slot.dtype() == widened(variable.dtype()) && slot.shape() == variable.shape()) continue;
        fail(rule.name, "the state from setWeights is {} of shape {}, but {} is {} of shape {}",
             slot.dtype(), slot.shape(), describe(variable), variable.dtype(), variable.shape());
      }
    }
    const auto isKept = [&](const auto& each) { return slots.contains(each.first); };
    if (isJustRestored && !owners.empty() && std::ranges::none_of(owners, isKept)) {
      fail(rule.name, "the state from setWeights is for variables such as '{}', not '{}'",
           slots.begin()->first, owners.begin()->first);
    }
    numbering = std::move(extended);
  }

  /// The values of a variable's slots. Before its first step they are one number, never stored.
  Tensors slotsOf(const Variable& variable) {
    if (rule.slots.empty()) return {};
    if (!slots.contains(numbering.nameOf(variable))) {
      const bool isTraced = Effects::current() != nullptr;
      const Recorder::Scope untraced(nullptr);
      Tensors initial(rule.slots.size(),
                      fill(variable.shape(), rule.initialSlot, widened(variable.dtype())));
      if (!isTraced) return initial;
      keep(variable, initial);  // A trace must read them, since it is run for later steps too.
    }
    const Variables& kept = slots.at(numbering.nameOf(variable)).tensors;
    return {kept.begin(), kept.end()};
  }

  void keep(const Variable& variable, std::span<const Tensor> values) {
    if (values.empty()) return;
    const auto [place, isNew] =
        slots.try_emplace(numbering.nameOf(variable), Slots{slots.size(), {}});
    Slots& kept = place->second;
    for (size_t i = 0; i < values.size(); ++i) {
      isNew ? kept.tensors.push_back(slotHolding(values[i])) : kept.tensors[i].assign(values[i]);
    }
    kept.owner = variable.id();
    isJustRestored = false;
  }

  /// The rule's factors for the next step, as scalars of a dtype.
  static std::array<Tensor, 2> factorsOf(const std::shared_ptr<State>& self, DType dtype) {
    std::array<Tensor, 2> factors;
    for (size_t i = 0; i < factors.size(); ++i) {
      const auto factor = [self, dtype, i, ahead = self->tracedSteps] {
        const auto count = static_cast<double>(self->iterations + ahead + 1);
        return scalar(self->rule.factors(self->learningRate, count)[i], dtype);
      };
      Effects* const effects = Effects::current();
      factors[i] = effects != nullptr ? effects->addSource({dtype, {}}, factor) : factor();
    }
    return factors;
  }

  void step(const Variable& variable, const Tensor& gradient,
            const std::array<Tensor, 2>& factors) {
    const Tensors kept = slotsOf(variable);
    storeIfTooLong(gradient, static_cast<int>(kept.size()));
    Tensors next = rule.update({variable, gradient, kept, factors[0], factors[1]});
    next[0] = next[0].cast(variable.dtype());
    storeTogether(next);
    variable.assign(next[0]);
    keep(variable, std::span(next).subspan(1));
  }
};

Optimizer::Optimizer(Rule rule, double learningRate)
    : state_(std::make_shared<State>(State{std::move(rule)})) {
  refuseIfCompiling("makes an optimizer");
  setLearningRate(learningRate);
}

Tensor Optimizer::minimize(const CheckedFunction<Tensor()>& f) {
  const auto both = variableGrads(f);
  applyGradients(both.grads);
  return both.value;
}

Tensor Optimizer::minimize(const CheckedFunction<Tensor()>& f, const Variables& varList) {
  const auto both = variableGrads(f, varList);
  applyGradients(both.grads);
  return both.value;
}

ValueAndGrads<VariableGrads> Optimizer::computeGradients(const CheckedFunction<Tensor()>& f) const {
  return variableGrads(f);
}

ValueAndGrads<VariableGrads> Optimizer::computeGradients(const CheckedFunction<Tensor()>& f,
                                                         const Variables& varList) const {
  return variableGrads(f, varList);
}

void Optimizer::applyGradients(const VariableGrads& grads) {
  VariableGrads given = grads;
  std::erase_if(given, [](const VariableGrad& each) { return !each.grad.defined(); });
  Effects* const effects = Effects::current();
  if (effects != nullptr) {
    effects->addCleanup([state = state_, before = *state_](bool succeeded) {
      if (!succeeded) *state = before;
      state->tracedSteps = 0;
    });
  }
  state_->admit(given);
  const Tape::Pause pause;
  std::map<DType, std::array<Tensor, 2>> factors;
  for (const auto& [variable, gradient] : given) {
    const auto [place, isNew] = factors.try_emplace(widened(variable.dtype()));
    if (isNew) place->second = State::factorsOf(state_, place->first);
    state_->step(variable, gradient, place->second);
  }
  if (effects == nullptr) {
    ++state_->iterations;
    return;
  }
  ++state_->tracedSteps;
  effects->addAction([state = state_] { ++state->iterations; });
  effects->addGuard(
      [state = state_, traced = state_->restorations] { return state->restorations == traced; });
}

int64_t Optimizer::iterations() const {
  refuseIfCompiling("reads an optimizer's count of steps");
  return state_->iterations;
}

double Optimizer::learningRate() const {
  refuseIfCompiling("reads an optimizer's learning rate");
  return state_->learningRate;
}

void Optimizer::setLearningRate(double learningRate) {
  refuseIfCompiling("calls setLearningRate");
  if (!std::isfinite(learningRate)) {
    fail(state_->rule.name, "the learning rate must be finite, but is {}", learningRate);
  }
  state_->learningRate = learningRate;
}

NamedTensors Optimizer::getWeights() const {
  refuseIfCompiling("calls getWeights");
  const auto& kinds = state_->rule.slots;
  std::vector<std::string> names = namesInOrder(state_->slots);
  state_->numbering.sortByAge(names);
  NamedTensors weights;
  weights.push_back({"iter", scalar(state_->iterations, DType::int32)});
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    for (const std::string& name : names) {
      weights.push_back(
          {fmt::format("{}/{}", name, kinds[kind]), state_->slots.at(name).tensors[kind]});
    }
  }
  return weights;
}

void Optimizer::setWeights(const NamedTensors& weights) {
  refuseIfCompiling("calls setWeights");
  const Rule& rule = state_->rule;
  const Tensor steps = weights.empty() ? Tensor() : weights[0].tensor;
  if (steps.dtype() != DType::int32 || steps.size() != 1 || steps.item<int>() < 0) {
    fail("setWeights", "the first tensor must be the count of steps, an int32 of at least 0");
  }
  std::map<std::string, Slots> slots;
  std::map<std::string, Tensors> values;
  for (const auto& [name, tensor] : std::span(weights).subspan(1)) {
    const size_t slash = name.rfind('/');
    const auto kind = std::ranges::find(rule.slots, std::string_view(name).substr(slash + 1));
    if (slash == std::string::npos || kind == rule.slots.end()) {
      fail("setWeights", "'{}' is no part of the state of {}", name, rule.name);
    }
    slots.try_emplace(name.substr(0, slash), Slots{slots.size(), {}});
    Tensors& kept = values.try_emplace(name.substr(0, slash), rule.slots.size()).first->second;
    Tensor& slot = kept[kind - rule.slots.begin()];
    if (slot.defined()) fail("setWeights", "'{}' is given twice", name);
    compute(TensorAccess::node("setWeights", tensor));
    slot = tensor;
  }
  for (const auto& [name, kept] : values) {
    for (size_t kind = 0; kind < rule.slots.size(); ++kind) {
      if (!kept[kind].defined()) {
        fail("setWeights", "{} needs '{}/{}' too", rule.name, name, rule.slots[kind]);
      }
      slots.at(name).tensors.push_back(slotHolding(kept[kind]));
    }
  }
  state_->iterations = steps.item<int>();
  ++state_->restorations;
  state_->isJustRestored = !slots.empty();
  state_->numbering.restore(namesInOrder(slots));
  state_->slots = std::move(slots);
}

}  // namespace weft::train

#include "eager/variable.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/deferral/deferral.h"
#include "eager/recording/effects.h"
#include "eager/recording/tape.h"

namespace weft {
namespace {

thread_local VariableWatch* innermostWatch = nullptr;

std::atomic<uint64_t> lastVariableId = 0;

/// A variable holds a stored node alone, and so neither a chain of ops nor a name on a tape.
NodePtr storedValue(std::string_view op, const Tensor& x) {
  const NodePtr& node = TensorAccess::node(op, x);
  compute(node);
  return node;
}

}  // namespace

struct Variable::State {
  State(const Tensor& initialValue, VariableOptions options)
      : node(storedValue("variable", initialValue)),
        shape(initialValue.shape()),
        name(std::move(options.name)),
        dtype(initialValue.dtype()),
        trainable(options.trainable) {}

  // scripts/gdb_printers.py finds these four by their places.
  NodePtr node;
  const Shape shape;
  const std::string name;
  const DType dtype;

  const uint64_t id = ++lastVariableId;
  std::atomic<bool> trainable;
  std::mutex mutex;  ///< Guards `node`.
};

Variable::Variable(const Tensor& initialValue, VariableOptions options)
    : state_(std::make_shared<State>(initialValue, std::move(options))) {
  refuseIfCompiling("makes a variable");
}

Variable variable(const Tensor& initialValue, const VariableOptions& options) {
  return Variable(initialValue, options);
}

Tensor Variable::value() const {
  const auto stored = [&] {
    const std::lock_guard lock(state_->mutex);
    return TensorAccess::make(state_->shape, state_->node);
  };
  Effects* const effects = Effects::current();
  Tensor current = effects != nullptr ? effects->read(*this) : stored();
  VariableWatch::record(*this, current);
  return current;
}

void Variable::assign(const Tensor& newValue) const {
  expectFit("assign", "the new value", newValue, *this);
  if (Effects* effects = Effects::current()) return effects->assign(*this, newValue);
  NodePtr node = storedValue("assign", newValue);
  const std::lock_guard lock(state_->mutex);
  node.swap(state_->node);  // The old value is freed after the lock is released.
}

void Variable::setTrainable(bool trainable) const {
  refuseIfCompiling("calls setTrainable");
  state_->trainable = trainable;
}

bool Variable::trainable() const { return state_->trainable; }
const std::string& Variable::name() const { return state_->name; }
uint64_t Variable::id() const { return state_->id; }
const Shape& Variable::shape() const { return state_->shape; }
DType Variable::dtype() const { return state_->dtype; }

std::string describe(const Variable& variable) {
  return variable.name().empty() ? "a variable" : fmt::format("variable '{}'", variable.name());
}

void expectFit(std::string_view op, std::string_view what, const Tensor& x,
               const Variable& variable) {
  if (TensorAccess::node(op, x)->dtype() != variable.dtype() || x.shape() != variable.shape()) {
    fail(op, "{} is {} of shape {}, but {} is {} of shape {}", what, x.dtype(), x.shape(),
         describe(variable), variable.dtype(), variable.shape());
  }
}

VariableWatch::VariableWatch(const Variables* only) {
  if (only != nullptr) {
    places_.emplace();
    for (const Variable& variable : *only) places_->try_emplace(variable.id(), places_->size());
  }
  enclosing_ = std::exchange(innermostWatch, this);
}

VariableWatch::~VariableWatch() { innermostWatch = enclosing_; }

std::vector<VariableWatch::Anchored> VariableWatch::seen() const {
  std::vector<Anchored> list;
  list.reserve(seen_.size());
  for (const auto& [place, anchored] : seen_) list.push_back(anchored);
  return list;
}

void VariableWatch::record(const Variable& variable, Tensor& value) {
  if (!variable.trainable() || !isContinuous(variable.dtype())) return;
  Tensors anchors;
  for (VariableWatch* watch = innermostWatch; watch != nullptr; watch = watch->enclosing_) {
    const auto& places = watch->places_;
    if (places && !places->contains(variable.id())) continue;
    const uint64_t place = places ? places->at(variable.id()) : variable.id();
    Tensor& anchor = watch->seen_.try_emplace(place, Anchored{variable, {}}).first->second.anchor;
    if (!anchor.defined()) anchor = Tape::Recording::watch(value);
    if (Tape::watches(anchor)) anchors.push_back(anchor);
  }
  if (anchors.empty()) return;
  const auto toEach = [](const GradientCall& call) {
    return Tensors(call.inputs.size(), call.dys[0]);
  };
  Tape::record(toEach, std::move(anchors), {&value, 1});
}

const Tensor& VariableGrads::operator[](const Variable& variable) const& {
  const auto found = std::ranges::find(*this, variable.id(),
                                       [](const VariableGrad& each) { return each.variable.id(); });
  if (found == end()) {
    fail("variableGrads",
         "there is no gradient for {} of shape {}: it is not trainable, was not asked for, or has "
         "no bearing on the result",
         describe(variable), variable.shape());
  }
  return found->grad;
}

const Tensor& NamedTensors::operator[](std::string_view name) const& {
  const auto found = std::ranges::find(*this, name, &NamedTensor::name);
  if (found == end()) fail("weights", "none of the {} tensors is named '{}'", size(), name);
  return found->tensor;
}

}  // namespace weft

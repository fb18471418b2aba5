// Calling a layer: its weights, its mode and its random numbers.
#include <weft/random.h>

#include <algorithm>

#include "eager/recording/effects.h"
#include "eager/recording/tape.h"
#include "layers/arguments.h"
#include "layers/seeds.h"
#include "layers/state.h"

namespace weft::layers {
namespace {

thread_local Scope* innermostScope = nullptr;

std::atomic<uint64_t>& nextLayerSeed() {
  static std::atomic<uint64_t> seed = uint64_t{std::random_device()()} << 32;
  return seed;
}

Tensor firstValue(Layer::State& layer, std::string_view name, const Shape& shape,
                  const initializers::Initializer& initializer) {
  if (!layer.loaded) {
    const Tensor value = initializer(shape, derivedSeed(layer.seed, layer.weights.size()));
    if (value.shape() == shape) return cast(value, DType::float32);
    fail(layer.kind, "the initializer of '{}' gave shape {}, not {}", name, value.shape(), shape);
  }
  const auto found = std::ranges::find(*layer.loaded, name, &NamedTensor::name);
  if (found == layer.loaded->end()) fail(layer.kind, "the loaded weights have no '{}'", name);
  const Tensor value = found->tensor;
  if (value.shape() != shape || value.dtype() != DType::float32) {
    fail(layer.kind, "the loaded '{}' is {} of shape {}, but this input needs float32 of shape {}",
         name, value.dtype(), value.shape(), shape);
  }
  layer.loaded->erase(found);
  return value;
}

Variable weightOf(Layer::State& layer, std::string_view name, const Shape& shape,
                  const initializers::Initializer& initializer, bool learns) {
  const std::lock_guard lock(layer.mutex);
  if (const auto* weight = layer.find(name)) {
    if (weight->variable.shape() == shape) return weight->variable;
    fail(layer.kind, "its '{}' has shape {}, but this input needs {}", name,
         weight->variable.shape(), shape);
  }
  // Making it is no part of the function that is being traced or differentiated.
  const Recorder::Scope untraced(nullptr);
  const Tape::Pause pause;
  // It has no name, since an optimizer needs those to differ, and only a model knows its path.
  const Variable made(firstValue(layer, name, shape, initializer),
                      {.trainable = learns && !layer.isFrozen});
  layer.weights.push_back({std::string(name), made, learns});
  return made;
}

}  // namespace

Values::Values(const Tensors& xs) {
  for (const Tensor& x : xs) push_back({x});
}

Tensors Values::tensors() const {
  Tensors all;
  for (const Masked& each : *this) all.push_back(each.tensor);
  return all;
}

void setSeed(uint64_t seed) { nextLayerSeed() = derivedSeed(seed, 0); }

Layer::Layer(std::string kind, Function function)
    : Layer(std::move(kind), std::move(function), Members()) {}

Layer::Layer(std::string kind, Function function, const Members& members)
    : state_(std::make_shared<State>()) {
  if (!function) fail(kind, "the function is empty");
  state_->kind = std::move(kind);
  state_->function = std::move(function);
  state_->members = members;
  state_->seed = nextLayerSeed()++;
}

Values Layer::apply(const Values& inputs) const {
  for (const Masked& input : inputs) TensorAccess::node(state_->kind, input.tensor);
  if (Effects* const effects = Effects::current()) {
    effects->addGuard(
        [state = state_, was = state_->isFrozen.load()] { return state->isFrozen == was; });
    // A scope inside the function is the same at every call. One around it may not be.
    if (innermostScope == nullptr || innermostScope->trace_ != effects) {
      const auto setting = [] {
        const Scope* const scope = innermostScope;
        return scope == nullptr ? std::tuple(false, Mode::inference, false)
                                : std::tuple(true, scope->mode_, scope->seed_ != nullptr);
      };
      effects->addGuard([setting, was = setting()] { return setting() == was; });
    }
  }
  Values outputs = state_->function(Call(*state_, inputs));
  if (outputs.empty()) fail(state_->kind, "it gave no output");
  const std::lock_guard lock(state_->mutex);
  if (state_->loaded && !state_->loaded->empty()) {
    fail(state_->kind, "it has no use for the loaded weight '{}'", state_->loaded->front().name);
  }
  state_->loaded.reset();
  state_->isBuilt = true;
  return outputs;
}

Variable Layer::weight(std::string_view name) const {
  const std::lock_guard lock(state_->mutex);
  if (const auto* found = state_->find(name)) return found->variable;
  fail(state_->kind, "it has no weight '{}'{}", name,
       state_->isBuilt ? "" : ": a layer makes its weights at its first call");
}

const Tensor& Call::input(size_t index) const {
  if (index >= inputs_.size()) {
    fail(layer_.kind, "it needs at least {} inputs, but has {}", index + 1, inputs_.size());
  }
  return inputs_[index].tensor;
}

const Tensor& Call::mask(size_t index) const {
  input(index);
  return inputs_[index].mask;
}

Variable Call::weight(std::string_view name, const Shape& shape, const WeightOptions& options,
                      const initializers::Initializer& byDefault) const {
  const Variable made =
      weightOf(layer_, name, shape, options.initializer ? options.initializer : byDefault,
               options.trainable);
  if (!options.regularizer && !options.constraint) return made;
  if (Scope* const scope = Scope::forUse("a regularizer or a constraint")) {
    if (options.regularizer) scope->regularizers_.try_emplace(made.id(), made, options.regularizer);
    if (options.constraint) scope->constraints_.try_emplace(made.id(), made, options.constraint);
  }
  return made;
}

bool Call::isTraining() const {
  return innermostScope != nullptr && innermostScope->mode_ == Mode::training;
}

bool Call::isFrozen() const { return layer_.isFrozen; }

void Call::addLoss(const Tensor& loss) const {
  expectRank(layer_.kind, "loss", loss.shape(), 0);
  if (Scope* const scope = Scope::forUse("a loss of its own")) scope->losses_.push_back(loss);
}

Tensor Call::random(const Shape& shape, DType dtype,
                    const std::function<Tensor(std::optional<uint64_t> seed)>& draw) const {
  if (innermostScope == nullptr || !innermostScope->seed_) return draw(std::nullopt);
  Scope& scope = *Scope::forUse("seeded random numbers");
  const auto source = [draw, seed = scope.seed_, index = scope.draws_++] {
    return draw(derivedSeed(seed(), index));
  };
  // A trace would fix an op's seed, so there the numbers are an input.
  Effects* const effects = Effects::current();
  return effects != nullptr ? effects->addSource({dtype, shape}, source) : source();
}

Tensor Call::dropout(const Tensor& x, double rate, const Shape& noiseShape) const {
  expectChance(layer_.kind, "rate", rate);
  if (!isTraining() || rate == 0) return x;
  const Shape shape = noiseShape.empty() ? x.shape() : noiseShape;
  if (!broadcastsTo(shape, x.shape())) {
    fail(layer_.kind, "noiseShape {} does not broadcast to {}", shape, x.shape());
  }
  const Tensor isDropped = random(shape, DType::boolean, [=](std::optional<uint64_t> seed) {
    return randomUniform(shape, 0, 1, DType::float32, seed) < rate;
  });
  return where(isDropped, 0, x * (1 / (1 - rate)));
}

Scope::Scope(Mode mode, std::function<uint64_t()> seed)
    : mode_(mode),
      seed_(std::move(seed)),
      enclosing_(std::exchange(innermostScope, this)),
      trace_(Effects::current()) {}

Scope::~Scope() { innermostScope = enclosing_; }

Scope* Scope::forUse(std::string_view use) {
  const Effects* const effects = Effects::current();
  if (innermostScope != nullptr && effects != nullptr && innermostScope->trace_ != effects) {
    fail("compile", "a layer has {}, so its Scope must be made inside the function", use);
  }
  return innermostScope;
}

Tensor Scope::regularized(const Tensor& loss) {
  Tensor total = loss;
  for (const Tensor& added : std::exchange(losses_, {})) total += added;
  for (const auto& [id, rule] : std::exchange(regularizers_, {})) {
    if (rule.first.trainable()) total += rule.second(rule.first);
  }
  return total;
}

void Scope::constrain() const {
  for (const auto& [id, rule] : constraints_) {
    if (rule.first.trainable()) rule.first.assign(rule.second(rule.first));
  }
}

}  // namespace weft::layers

// What a layer is, and how to write one. <weft/layers.h> has those that are built in.
#pragma once

#include <weft/initializers.h>
#include <weft/weights.h>

#include <map>

namespace weft::layers {

class Call;
class Members;

/// A tensor, and which of its steps are real: bools of its shape without the last axis.
struct Masked {
  Tensor tensor;
  Tensor mask = {};  ///< `Tensor()` if all are.
};

/// The inputs or the outputs of a layer.
struct Values : std::vector<Masked> {
  Values() = default;
  Values(std::initializer_list<Masked> values) : vector(values) {}
  Values(const Tensor& x) : vector(1, Masked{x}) {}
  Values(const Tensors& xs);

  Tensors tensors() const;
};

/// A function of tensors that owns weights, which it makes at its first call.
/// Copies are the same layer. Any number of threads may call it at once, unless it is training.
class Layer {
 public:
  using Function = std::function<Values(const Call& call)>;
  struct State;

  /// Errors name it by `kind`. `members` are the other layers and variables that it uses.
  Layer(std::string kind, Function function);
  Layer(std::string kind, Function function, const Members& members);
  // There are no moves, so that a layer is never empty.
  Layer(const Layer&) = default;
  Layer& operator=(const Layer&) = default;

  /// Its first output.
  template <std::convertible_to<Tensor>... More>
  Tensor operator()(const Tensor& x, const More&... more) const {
    return apply({Masked{x}, Masked{more}...}).front().tensor;
  }

  /// All its outputs, with their masks.
  Values apply(const Values& inputs) const;

  /// One of its own weights, such as "kernel". It must have been called.
  Variable weight(std::string_view name) const;

 private:
  friend class Members;
  std::shared_ptr<State> state_;
};

struct WeightOptions {
  initializers::Initializer initializer = {};  ///< If it is empty, the layer chooses.
  regularizers::Regularizer regularizer = {};
  constraints::Constraint constraint = {};
  bool trainable = true;
};

/// One call of a layer, as the layer's function sees it.
class Call {
 public:
  const Values& inputs() const { return inputs_; }
  const Tensor& input(size_t index = 0) const;
  const Tensor& mask(size_t index = 0) const;

  /// y as the one output, with the first input's mask.
  Values masked(const Tensor& y) const { return {Masked{y, mask()}}; }

  /// The layer's float32 weight of this name, which the first call makes.
  Variable weight(std::string_view name, const Shape& shape, const WeightOptions& options = {},
                  const initializers::Initializer& byDefault = initializers::glorotUniform()) const;

  bool isTraining() const;
  bool isFrozen() const;

  /// Adds a scalar to what the scope's `regularized` gives.
  void addLoss(const Tensor& loss) const;

  /// What `draw` gives, which must have this shape and dtype, for a seed that follows the scope's.
  /// It must capture by value, since a compiled function may keep it.
  Tensor random(const Shape& shape, DType dtype,
                const std::function<Tensor(std::optional<uint64_t> seed)>& draw) const;

  /// `weft::dropout` by those seeds while training, and otherwise x.
  Tensor dropout(const Tensor& x, double rate, const Shape& noiseShape = {}) const;

 private:
  friend class Layer;
  Call(Layer::State& layer, const Values& inputs) : layer_(layer), inputs_(inputs) {}

  Layer::State& layer_;
  const Values& inputs_;
};

enum class Mode : uint8_t { inference, training };

/// While it lives, it sets the mode of the layers that this thread calls, and gathers their
/// penalties and constraints. With no scope, the mode is inference.
class Scope {
 public:
  /// Dropout and noise follow from what `seed` gives, which is asked at each call of a compiled
  /// function. Without it they are fresh.
  explicit Scope(Mode mode, std::function<uint64_t()> seed = {});
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  /// `loss` plus the penalties of the calls since this was last asked. A weight counts once.
  Tensor regularized(const Tensor& loss);

  /// Applies the constraints of the trainable weights that were used. Call it after a step.
  void constrain() const;

 private:
  friend class Call;
  friend class Layer;
  using Rule = std::pair<Variable, std::function<Tensor(const Tensor&)>>;

  /// The innermost, or null, for a use that has to be repeated at each call.
  static Scope* forUse(std::string_view use);

  Mode mode_;
  std::function<uint64_t()> seed_;
  Scope* enclosing_;
  const void* trace_;  ///< That in which it was made, or null.
  uint64_t draws_ = 0;
  Tensors losses_;
  std::map<uint64_t, Rule> regularizers_;  ///< By the variable's id, as are the constraints.
  std::map<uint64_t, Rule> constraints_;
};

/// The layers and variables of a model, each under a path such as "blocks/0/norm". It is made from
/// a layer, a variable, a loaded `Model`, a struct with `WEFT_MEMBERS`, or a list of such things.
class Members {
 public:
  struct Member {
    std::string path;
    std::shared_ptr<Layer::State> layer;  ///< Null for a variable.
    std::optional<Variable> variable = {};
  };

  Members() = default;
  Members(const Layer& layer);
  Members(const Variable& variable) : list_{{"", nullptr, variable}} {}

  /// Each goes by its name, or if it has none by its index.
  Members(const Variables& variables);

  template <class T>
    requires requires(const T& model) { model.members(); }
  Members(const T& model) : Members(model.members()) {}

  template <class T>
    requires requires(const T& model) { model.variables(); }
  Members(const T& model) : Members(model.variables()) {}

  template <class T>
  Members(const std::vector<T>& items) {
    for (size_t i = 0; i < items.size(); ++i) add(std::to_string(i), items[i]);
  }

  /// `names` has one for each part, with commas between them.
  static Members named(std::string_view names, std::initializer_list<Members> parts);

  /// What is here already keeps its first path.
  void add(std::string_view name, const Members& part);

  const std::vector<Member>& list() const { return list_; }

 private:
  std::vector<Member> list_;
};

/// In a struct, this names the fields that hold layers and variables.
#define WEFT_MEMBERS(...)                                               \
  ::weft::layers::Members members() const {                             \
    return ::weft::layers::Members::named(#__VA_ARGS__, {__VA_ARGS__}); \
  }

/// A layer that calls a copy of a struct that has `WEFT_MEMBERS` and takes one tensor.
template <class T>
Layer layerOf(const T& model) {
  return {"layer", [model](const Call& call) { return Values(model(call.input())); }, model};
}

/// The variables that a model has so far, trainable or not.
Variables variables(const Members& model);
int64_t countParams(const Members& model);

/// Freezes or thaws them, and those that it has yet to make.
void setTrainable(const Members& model, bool trainable);

/// Their values, under names such as "blocks/0/norm/gamma".
NamedTensors getWeights(const Members& model);

/// Assigns them all by name, or if any is missing, unknown or unfit, none. A layer that has not
/// been called keeps its share, and checks it at its first call.
void setWeights(const Members& model, const NamedTensors& weights);

/// The same two with a file, as for `writeWeights`.
void saveWeights(const std::string& path, const Members& model, const WeightsOptions& options = {});
void loadWeights(const std::string& path, const Members& model);

/// Makes the first weights of the layers that are made after this the same in every run.
void setSeed(uint64_t seed);

}  // namespace weft::layers

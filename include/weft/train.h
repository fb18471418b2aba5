// Optimizers: rules that move variables against their gradients. See docs/training.md.
#pragma once

#include <weft/variable.h>

namespace weft::train {

struct Rule;

/// Updates float32 variables, each together with its state in one pass over memory.
/// Copies are the same optimizer, which is for one thread at a time.
class Optimizer {
 public:
  /// For the functions below, which alone can make a `Rule`.
  Optimizer(Rule rule, double learningRate);
  // There are no moves, so that an optimizer is never empty.
  Optimizer(const Optimizer&) = default;
  Optimizer& operator=(const Optimizer&) = default;

  /// One step for the variables that f depends on. Gives f's result, from before the step.
  Tensor minimize(const CheckedFunction<Tensor()>& f);

  /// The same, for those of `varList` alone.
  Tensor minimize(const CheckedFunction<Tensor()>& f, const Variables& varList);

  /// The same, as tfjs takes them. The result is given whatever `returnCost` says.
  Tensor minimize(const CheckedFunction<Tensor()>& f, std::same_as<bool> auto /*returnCost*/) {
    return minimize(f);
  }
  Tensor minimize(const CheckedFunction<Tensor()>& f, bool /*returnCost*/,
                  const Variables& varList) {
    return minimize(f, varList);
  }

  /// The first half of `minimize`, which is `variableGrads`.
  ValueAndGrads<VariableGrads> computeGradients(const CheckedFunction<Tensor()>& f) const;
  ValueAndGrads<VariableGrads> computeGradients(const CheckedFunction<Tensor()>& f,
                                                const Variables& varList) const;

  /// The second half. A gradient of `Tensor()` is skipped. If one is refused, no variable changes.
  void applyGradients(const VariableGrads& grads);

  /// The number of steps so far.
  int64_t iterations() const;

  double learningRate() const;
  void setLearningRate(double learningRate);

  /// Its state, as tfjs orders and names it: "iter", then tensors such as "bias/m".
  /// Variables without a name are numbered in the order of their first steps.
  NamedTensors getWeights() const;

  /// Replaces its state with one from `getWeights`. Each variable finds its part by name.
  void setWeights(const NamedTensors& weights);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

#include <weft/ops/train.def>

}  // namespace weft::train

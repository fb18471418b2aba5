// What the formulas of the quantized ops share. They serve backends that have no kernels for those
// ops, and give the gradients.
#pragma once

#include "eager/apply.h"
#include "eager/recording/tape.h"

namespace weft::ops {

/// It refuses what a kernel would.
template <class Def>
ir::PlanOf<Def> planFor(const Def& op, TensorSpan inputs) {
  std::vector<ir::TensorType> types;
  for (const Tensor& x : withAbsentAsEmpty(inputs)) types.push_back(typeOf(x));
  return op.infer(types);
}

inline bool hasWatchedInput(TensorSpan inputs) {
  return std::ranges::any_of(inputs, Tape::watches);
}

/// The op is its formula where there is no kernel, and where a tape watches an input.
template <class Def, class F>
void addFormula(F f) {
  const auto checked = [f](const Def& op, TensorSpan inputs) {
    planFor(op, inputs);
    return f(op, inputs);
  };
  addComposed<Def>(checked);
  addRewrite<Def>(hasWatchedInput, checked);
}

}  // namespace weft::ops

// For ops that have both a fused kernel and a composition of plain ops, which serves for the other
// dtypes and backends, and for the derivatives that no kernel gives.
#pragma once

#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "ops/floating.h"

namespace weft::ops {

inline SmallVector<ir::TensorType, 8> typesOf(TensorSpan inputs) {
  SmallVector<ir::TensorType, 8> types;
  for (const Tensor& x : inputs) types.push_back(typeOf(x));
  return types;
}

/// Adds `compose(op, plan, inputs)`. If the op has a gradient, that must have been added before.
template <class Def, class F>
void addCheckedComposition(F compose) {
  const auto checked = [compose](const Def& op, TensorSpan inputs) {
    return compose(op, op.infer(typesOf(inputs)), inputs);
  };
  addComposed<Def>(checked);
  // The kernel of an op with no gradient must not be recorded, so its parts are.
  if (hasGradient(ir::typeOf<Def>)) return;
  addRewrite<Def>([](TensorSpan inputs) { return std::ranges::any_of(inputs, Tape::watches); },
                  checked);
}

/// Those that are given, as float32, or as float64 if any of them is.
inline Tensors commonFloats(std::string_view op,
                            std::initializer_list<std::pair<std::string_view, Tensor>> arguments) {
  DType dtype = DType::float32;
  for (const auto& [name, x] : arguments) {
    if (!x.defined()) continue;
    expectReal(op, name, x.dtype());
    if (x.dtype() == DType::float64) dtype = DType::float64;
  }
  Tensors floats;
  for (const auto& [name, x] : arguments) floats.push_back(x.defined() ? cast(x, dtype) : x);
  return floats;
}

}  // namespace weft::ops

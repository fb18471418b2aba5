#include "ir/nn/layer_norm.h"

#include <cmath>

#include "ir/arguments.h"

namespace weft::ir {
namespace {

/// The inputs are x, and then a scale and an offset as far as they go.
RowNormPlan planRowNorm(std::string_view op, Types inputs, double epsilon, bool centers) {
  const auto& [dtype, shape] = inputs[0];
  expectFloating(op, "x", dtype);
  if (shape.empty()) fail(op, "argument 'x' must have rank 1 or more, but has shape {}", shape);
  if (epsilon < 0 || !std::isfinite(epsilon)) {
    fail(op, "epsilon must be finite and at least 0, but is {}", epsilon);
  }
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (isAbsent(inputs[i].shape)) continue;
    const std::string_view name = i == 1 ? "scale" : "offset";
    expectDType(op, name, inputs[i].dtype, dtype);
    expectShape(op, name, inputs[i].shape, {shape[-1]});
  }
  return {{inputs[0]}, shape.elements(0, shape.rank() - 1), shape[-1], epsilon, centers};
}

}  // namespace

RowNormPlan LayerNorm::infer(Types inputs) const {
  return planRowNorm(kSchema.function, inputs, epsilon, true);
}

RowNormPlan RmsNorm::infer(Types inputs) const {
  return planRowNorm(kSchema.function, inputs, epsilon, false);
}

RowNormPlan RowNormGrad::infer(Types inputs) const {
  RowNormPlan plan = planRowNorm(kSchema.function, inputs.first(2), epsilon, centers);
  expectDType(kSchema.function, "dy", inputs[2].dtype, inputs[0].dtype);
  expectShape(kSchema.function, "dy", inputs[2].shape, inputs[0].shape);
  plan.results.push_back({inputs[0].dtype, {plan.width}});
  return plan;
}

}  // namespace weft::ir

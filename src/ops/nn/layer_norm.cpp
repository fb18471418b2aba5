#include "ir/nn/layer_norm.h"

#include <weft/arrange.h>
#include <weft/normalize.h>
#include <weft/reduce.h>

#include "ops/nn/composition.h"

namespace weft {
namespace {

Tensor rowMeans(const Tensor& x) { return mean(x, -1, true); }

struct NormalizedRows {
  NormalizedRows(const ir::RowNormPlan& plan, Tensor x) {
    // The second mean is what rounding left of a large first one.
    for (int pass = 0; plan.centers && pass < 2; ++pass) x -= rowMeans(x);
    factors = rsqrt(rowMeans(square(x)) + plan.epsilon);
    y = x * factors;
  }

  Tensor factors;
  Tensor y;
};

Tensor scaledIfGiven(const Tensor& x, const Tensor& scale) {
  return scale.defined() && !isAbsent(scale.shape()) ? x * scale : x;
}

Tensor composeRowNorm(ir::OpRef /*op*/, const ir::RowNormPlan& plan, TensorSpan inputs) {
  const Tensor y = scaledIfGiven(NormalizedRows(plan, inputs[0]).y, inputs[1]);
  const bool hasOffset = plan.centers && inputs[2].defined() && !isAbsent(inputs[2].shape());
  return hasOffset ? y + inputs[2] : y;
}

Tensors composeRowNormGrad(ir::OpRef /*op*/, const ir::RowNormPlan& plan, TensorSpan inputs) {
  const NormalizedRows rows(plan, inputs[0]);
  const Tensor& dy = inputs[2];
  const Tensor pull = scaledIfGiven(dy, inputs[1]);
  Tensor across = pull - rows.y * rowMeans(pull * rows.y);
  if (plan.centers) across -= rowMeans(pull);
  return {across * rows.factors, sum(reshape(dy * rows.y, {plan.rows, plan.width}), 0)};
}

template <class Def>
Tensors rowNormGradient(const Def& op, const Backward& call) {
  constexpr bool kCenters = std::same_as<Def, ir::LayerNorm>;
  const Results both = applyAll(ir::RowNormGrad{op.epsilon, kCenters},
                                {call.inputs[0], call.inputs[1], call.dys[0]});
  Tensors gradients(both.begin(), both.end());
  if (kCenters) gradients.push_back(call.dys[0]);
  return gradients;
}

/// A kernel takes the shape [0] for an input that is left out, but a caller must mean it.
void expectNoEmptyParameter(std::string_view op, const Tensors& inputs) {
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (!inputs[i].defined() || !isAbsent(inputs[i].shape()) || inputs[0].rank() == 0) continue;
    expectShape(op, i == 1 ? "scale" : "offset", inputs[i].shape(), {inputs[0].shape()[-1]});
  }
}

}  // namespace

Tensor layerNorm(const Tensor& x, const LayerNormOptions& options) {
  const Tensors inputs = ops::commonFloats(
      "layerNorm", {{"x", x}, {"scale", options.scale}, {"offset", options.offset}});
  expectNoEmptyParameter("layerNorm", inputs);
  return apply(ir::LayerNorm{options.epsilon}, inputs);
}

Tensor rmsNorm(const Tensor& x, const RmsNormOptions& options) {
  const Tensors inputs = ops::commonFloats("rmsNorm", {{"x", x}, {"scale", options.scale}});
  expectNoEmptyParameter("rmsNorm", inputs);
  return apply(ir::RmsNorm{options.epsilon}, inputs);
}

void registerLayerNormOps() {
  addGradient<ir::LayerNorm>(rowNormGradient<ir::LayerNorm>);
  addGradient<ir::RmsNorm>(rowNormGradient<ir::RmsNorm>);
  ops::addCheckedComposition<ir::LayerNorm>(composeRowNorm);
  ops::addCheckedComposition<ir::RmsNorm>(composeRowNorm);
  ops::addCheckedComposition<ir::RowNormGrad>(composeRowNormGrad);
}

}  // namespace weft

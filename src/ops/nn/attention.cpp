#include "ir/nn/attention.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/matmul.h>
#include <weft/nn.h>
#include <weft/normalize.h>

#include "ops/nn/composition.h"

namespace weft {
namespace {

Tensor swappedIf(bool swaps, const Tensor& x) {
  if (!swaps) return x;
  return x.rank() == 4 ? transpose(x, {0, 2, 1, 3}) : transpose(x, {1, 0, 2});
}

/// The heads that share one of `shared`'s become more of its rows, so that nothing is repeated.
Tensor productByGroups(const Tensor& x, const Tensor& shared, bool isTransposed) {
  const int64_t heads = x.shape()[-3];
  const int64_t groups = shared.shape()[-3];
  if (heads == groups || heads == 1 || groups == 1) return matMul(x, shared, false, isTransposed);
  Shape shape = x.shape();
  shape[-3] = groups;
  shape[-2] *= heads / groups;
  const Tensor y = matMul(reshape(x, shape), shared, false, isTransposed);
  shape = y.shape();
  shape[-3] = heads;
  shape[-2] = x.shape()[-2];
  return reshape(y, shape);
}

Tensor composeAttention(const ir::Attention& op, const ir::AttentionPlan& plan, TensorSpan inputs) {
  constexpr double kHidden = -std::numeric_limits<double>::infinity();
  const Tensor query = swappedIf(op.swapsQuery, inputs[0]);
  Tensor scores = productByGroups(query, swappedIf(op.swapsKey, inputs[1]), true) * plan.scale;
  if (plan.maskKind == ir::AttentionPlan::Mask::additive) scores += inputs[3];
  if (plan.maskKind == ir::AttentionPlan::Mask::boolean) scores = where(inputs[3], scores, kHidden);
  if (plan.isCausal && scores.size() > 0) {
    const Tensor places = range(plan.keys - plan.queries, plan.keys, 1, DType::int32);
    scores = where(range(0, plan.keys, 1, DType::int32) <= expandDims(places, 1), scores, kHidden);
  }
  Tensor weights = softmax(scores);
  if (op.zeroesNaN) weights = where(isNaN(weights), 0, weights);
  const Tensor value = swappedIf(op.swapsValue, inputs[2]);
  return swappedIf(op.swapsResult, productByGroups(weights, value, false));
}

/// Those of the composition, for the first `count` inputs.
Tensors composedGradients(const ir::Attention& op, const ir::AttentionPlan& plan, TensorSpan inputs,
                          size_t count, const Tensor& dy) {
  return grads([&](Tensors chosen) {
    if (count == 3) chosen.push_back(inputs[3]);
    return composeAttention(op, plan, chosen);
  })(Tensors(inputs.begin(), inputs.begin() + static_cast<ptrdiff_t>(count)), dy);
}

Tensors attentionGradient(const ir::Attention& op, const Backward& call) {
  Tensors inputs = call.inputs;
  const ir::AttentionPlan plan = op.infer(ops::typesOf(inputs));
  // A mask's gradient is as large as the scores, which the kernel never holds.
  const bool needsMask = call.needed[3] && plan.maskKind == ir::AttentionPlan::Mask::additive;
  if (needsMask || op.zeroesNaN) {
    Tensors gradients = composedGradients(op, plan, inputs, needsMask ? 4 : 3, call.dys[0]);
    gradients.resize(4);
    return gradients;
  }
  const std::array swaps{op.swapsQuery, op.swapsKey, op.swapsValue};
  for (size_t i = 0; i < swaps.size(); ++i) {
    Shape full = inputs[i].shape();
    if (full.rank() == 4) full[0] = plan.batch;
    full[swaps[i] ? -2 : -3] = i == 0 ? plan.heads : plan.keyHeads;
    if (full != inputs[i].shape()) inputs[i] = broadcastTo(inputs[i], full);
  }
  inputs.insert(inputs.end(), {call.outputs[0], call.dys[0]});
  const Results gradients = applyAll(ir::AttentionGrad{op}, inputs);
  return {gradients[0], gradients[1], gradients[2], Tensor()};
}

Tensor composeRotary(const ir::Rotary& op, const ir::RotaryPlan& plan, TensorSpan inputs) {
  const Tensor x = broadcastTo(inputs[0], plan.result.shape);
  const int64_t turned = 2 * plan.pairs;
  const auto half = [&](const Tensor& all, int64_t which) {
    return op.interleaved ? all[{ellipsis, Range{which, turned, 2}}]
                          : all[{ellipsis, Range{which * plan.pairs, (which + 1) * plan.pairs}}];
  };
  const auto angles = [&](size_t input, int64_t which) {
    return op.perElement ? half(inputs[input], which) : inputs[input];
  };
  const Tensor first = half(x, 0);
  const Tensor second = half(x, 1);
  Tensors parts{first * angles(1, 0) - second * angles(2, 0),
                second * angles(1, 1) + first * angles(2, 1)};
  if (op.interleaved) {
    Shape shape = x.shape();
    shape[-1] = turned;
    parts = {reshape(stack(parts, -1), shape)};
  }
  if (turned < x.shape()[-1]) parts.push_back(x[{ellipsis, Range{turned, x.shape()[-1]}}]);
  return concat(parts, -1);
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const AttentionOptions& options) {
  const Tensor& mask = options.mask;
  const bool isAdded = mask.defined() && isFloating(mask.dtype());
  Tensors inputs = ops::commonFloats(
      "attention",
      {{"query", query}, {"key", key}, {"value", value}, {"mask", isAdded ? mask : Tensor()}});
  if (!isAdded) inputs[3] = mask;
  // To a kernel, the shape [0] means that there is no mask.
  if (mask.defined() && isAbsent(mask.shape())) inputs[3] = expandDims(inputs[3]);
  const bool swaps = options.lengthFirst;
  return apply(ir::Attention{options.scale, options.causal, swaps, swaps, swaps, swaps}, inputs);
}

void registerAttentionOps() {
  addGradient<ir::Attention>(attentionGradient);
  ops::addCheckedComposition<ir::Attention>(composeAttention);
  ops::addCheckedComposition<ir::AttentionGrad>(
      [](const ir::Attention& op, const ir::AttentionPlan& plan, TensorSpan inputs) {
        return composedGradients(op, plan, inputs, 3, inputs[5]);
      });
  ops::addCheckedComposition<ir::Rotary>(composeRotary);
}

}  // namespace weft

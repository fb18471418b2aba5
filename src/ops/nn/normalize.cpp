#include "ir/nn/normalize.h"

#include <weft/create.h>
#include <weft/normalize.h>
#include <weft/reduce.h>

#include "base/shape.h"
#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "ops/floating.h"

namespace weft {
namespace {

/// The logits less their largest, which is off the tape because it cancels out of the result.
Tensor shiftedLogits(std::string_view op, const Tensor& given, int64_t dim) {
  Tensor logits = floatArgument(op, "logits", given);
  const int axis = resolveAxis(op, dim, logits.rank());
  if (logits.size() == 0) return logits;
  const Tensor largest = [&] {
    const Tape::Pause pause;
    return max(logits, axis, true);
  }();
  return logits - largest;
}

Tensor composeSoftmax(const ir::Softmax& op, TensorSpan inputs) {
  expectFloating("softmax", "logits", inputs[0].dtype());
  const Tensor powers = exp(shiftedLogits("softmax", inputs[0], op.dim));
  return powers.size() == 0 ? powers : powers / sum(powers, {op.dim}, true);
}

Tensors softmaxGradient(const ir::Softmax& op, const Backward& call) {
  const Tensor& y = call.outputs[0];
  const Tensor& dy = call.dys[0];
  return {y * (dy - sum(dy * y, {op.dim}, true))};
}

// The factor is worked out once for each channel. The mean is not folded into the offset as well:
// a large one would then cancel only after the product had been rounded.
Tensor composeBatchNorm(const ir::BatchNorm& op, TensorSpan inputs) {
  const bool hasDoubles = std::ranges::count(inputs, DType::float64, &Tensor::dtype) > 0;
  const auto parameter = [&](std::string_view name, int index) {
    Tensor given = floatArgument("batchNorm", name, inputs[index], inputs[0].shape());
    return hasDoubles ? cast(inputs[index], DType::float64) : given;
  };
  const Tensor x = parameter("x", 0);
  const Tensor scale = inputs[1].defined() ? parameter("scale", 1) : Tensor(1);
  const Tensor deviation = sqrt(parameter("variance", 4) + op.varianceEpsilon);
  const Tensor y = (x - parameter("mean", 3)) * (scale / deviation);
  return inputs[2].defined() ? y + parameter("offset", 2) : y;
}

/// base^-beta. Roots are many times quicker than `pow`, and give the two usual powers.
Tensor inversePower(const Tensor& base, double beta) {
  if (beta != 0.5 && beta != 0.75) return pow(base, -beta);
  const Tensor root = rsqrt(base);
  return beta == 0.5 ? root : root * sqrt(root);
}

/// What a local response normalization divides by a power of.
Tensor responseBase(const ir::LocalResponse& op, const Tensor& x) {
  return op.bias + op.alpha * apply(ir::NeighbourSum{op.depthRadius}, {square(x)});
}

Tensor composeLocalResponse(const ir::LocalResponse& op, TensorSpan inputs) {
  const Tensor x = floatArgument(ir::LocalResponse::kSchema.function, "x", inputs[0]);
  return x * inversePower(responseBase(op, x), op.beta);
}

Tensor composeLocalResponseGrad(const ir::LocalResponse& op, TensorSpan inputs) {
  const std::string_view name = ir::LocalResponse::kSchema.function;
  const Tensor x = floatArgument(name, "x", inputs[0]);
  const Tensor base = responseBase(op, x);
  const Tensor y = floatArgument(name, "y", inputs[1], x.shape());
  const Tensor dy = floatArgument(name, "dy", inputs[2], x.shape());
  const Tensor around = apply(ir::NeighbourSum{op.depthRadius}, {dy * y / base});
  return dy * inversePower(base, op.beta) - 2 * op.alpha * op.beta * x * around;
}

Tensor composeEluGrad(ir::EluGrad /*op*/, TensorSpan inputs) {
  const Tensor y = floatArgument("eluGrad", "y", inputs[1]);
  const Tensor dy = floatArgument("eluGrad", "dy", inputs[0], y.shape());
  return where(y >= 0, dy, dy * (y + 1));
}

}  // namespace

Tensor softmax(const Tensor& logits, int axis) { return apply(ir::Softmax{axis}, {logits}); }

Tensor logSoftmax(const Tensor& logits, int axis) {
  const Tensor shifted = shiftedLogits("logSoftmax", logits, axis);
  return shifted.size() == 0 ? shifted : shifted - log(sum(exp(shifted), axis, true));
}

Tensor batchNorm(const Tensor& x, const Tensor& mean, const Tensor& variance,
                 const BatchNormOptions& options) {
  return apply(ir::BatchNorm{options.varianceEpsilon},
               {x, options.scale, options.offset, mean, variance});
}

Tensor localResponseNormalization(const Tensor& x,
                                  const LocalResponseNormalizationOptions& options) {
  return apply(ir::LocalResponse{options.depthRadius, options.bias, options.alpha, options.beta},
               {x});
}

void registerNormalizeOps() {
  addComposed<ir::Softmax>(composeSoftmax);
  addGradient<ir::Softmax>(softmaxGradient);
  addComposed<ir::BatchNorm>(composeBatchNorm);
  addComposed<ir::LocalResponse>(composeLocalResponse);
  addComposed<ir::LocalResponseGrad>(composeLocalResponseGrad);
  addGradient<ir::LocalResponse>([](const ir::LocalResponse& op, const Backward& call) {
    return Tensors{
        apply(ir::LocalResponseGrad{op}, {call.inputs[0], call.outputs[0], call.dys[0]})};
  });
  addGradient<ir::NeighbourSum>([](const ir::NeighbourSum& op, const Backward& call) {
    return Tensors{apply(op, call.dys)};
  });
  addComposed<ir::EluGrad>(composeEluGrad);
}

}  // namespace weft

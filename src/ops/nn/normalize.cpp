#include <weft/create.h>
#include <weft/normalize.h>
#include <weft/reduce.h>

#include "base/shape.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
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

Tensors softmaxKernel(const Tensors& inputs, const Attrs& attrs) {
  expectDType("softmax", "logits", expectInputs("softmax", inputs, 1)[0].dtype(), DType::float32);
  const int64_t axis = attrs.integer("dim", -1);
  const Tensor powers = exp(shiftedLogits("softmax", inputs[0], axis));
  return {powers.size() == 0 ? powers : powers / sum(powers, {axis}, true)};
}

Tensors softmaxGradient(const GradientCall& call) {
  const Tensor& y = call.outputs[0];
  const Tensor& dy = call.dys[0];
  return {y * (dy - sum(dy * y, {call.attrs.integer("dim", -1)}, true))};
}

// The factor is worked out once for each channel. The mean is not folded into the offset as well:
// a large one would then cancel only after the product had been rounded.
Tensors batchNormKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor x = floatArgument("batchNorm", "x", expectInputs("batchNorm", inputs, 5)[0]);
  const auto parameter = [&](std::string_view name, int index) {
    return floatArgument("batchNorm", name, inputs[index], x.shape());
  };
  const Tensor scale = isAbsent(inputs[1].shape()) ? Tensor(1) : parameter("scale", 1);
  const Tensor deviation = sqrt(parameter("variance", 4) + attrs.number("varianceEpsilon", 0.001));
  const Tensor y = (x - parameter("mean", 3)) * (scale / deviation);
  return {isAbsent(inputs[2].shape()) ? y : y + parameter("offset", 2)};
}

/// base^-beta. Roots are many times quicker than `pow`, and give the two usual powers.
Tensor inversePower(const Tensor& base, double beta) {
  if (beta != 0.5 && beta != 0.75) return pow(base, -beta);
  const Tensor root = rsqrt(base);
  return beta == 0.5 ? root : root * sqrt(root);
}

/// The parts of a local response normalization, which is x * factor.
struct LocalResponse {
  static constexpr std::string_view kOp = "localResponseNormalization";

  LocalResponse(const Tensor& input, const Attrs& attrs)
      : x(floatArgument(kOp, "x", input)),
        alpha(attrs.number("alpha", 1)),
        beta(attrs.number("beta", 0.5)),
        base(attrs.number("bias", 1) + alpha * runKernel1("NeighbourSum", {square(x)}, attrs)),
        factor(inversePower(base, beta)) {}

  Tensor x;
  double alpha;
  double beta;
  Tensor base;
  Tensor factor;
};

Tensors localResponseKernel(const Tensors& inputs, const Attrs& attrs) {
  const LocalResponse parts(expectInputs(LocalResponse::kOp, inputs, 1)[0], attrs);
  return {parts.x * parts.factor};
}

Tensors localResponseGradKernel(const Tensors& inputs, const Attrs& attrs) {
  constexpr std::string_view kOp = LocalResponse::kOp;
  const auto [x, alpha, beta, base, factor] = LocalResponse(expectInputs(kOp, inputs, 3)[0], attrs);
  const Tensor y = floatArgument(kOp, "y", inputs[1], x.shape());
  const Tensor dy = floatArgument(kOp, "dy", inputs[2], x.shape());
  return {dy * factor - 2 * alpha * beta * x * runKernel1("NeighbourSum", {dy * y / base}, attrs)};
}

/// tfjs's gradient of elu, which is in terms of the result.
Tensors eluGradKernel(const Tensors& inputs, const Attrs& /*attrs*/) {
  const Tensor y = floatArgument("eluGrad", "y", expectInputs("eluGrad", inputs, 2)[1]);
  const Tensor dy = floatArgument("eluGrad", "dy", inputs[0], y.shape());
  return {where(y >= 0, dy, dy * (y + 1))};
}

}  // namespace

Tensor softmax(const Tensor& logits, int axis) {
  return runKernel1("Softmax", {logits}, {{"dim", axis}});
}

Tensor logSoftmax(const Tensor& logits, int axis) {
  const Tensor shifted = shiftedLogits("logSoftmax", logits, axis);
  return shifted.size() == 0 ? shifted : shifted - log(sum(exp(shifted), axis, true));
}

Tensor batchNorm(const Tensor& x, const Tensor& mean, const Tensor& variance,
                 const BatchNormOptions& options) {
  return runKernel1("FusedBatchNorm",
                    {x, orAbsent(options.scale), orAbsent(options.offset), mean, variance},
                    {{"varianceEpsilon", options.varianceEpsilon}});
}

Tensor localResponseNormalization(const Tensor& x,
                                  const LocalResponseNormalizationOptions& options) {
  return runKernel1("LRN", {x},
                    {{"depthRadius", options.depthRadius},
                     {"bias", options.bias},
                     {"alpha", options.alpha},
                     {"beta", options.beta}});
}

void registerNormalizeOps() {
  addComposedKernel("Softmax", softmaxKernel);
  addGradient("Softmax", softmaxGradient);
  addComposedKernel("FusedBatchNorm", batchNormKernel);
  addComposedKernel("LRN", localResponseKernel);
  addComposedKernel("LRNGrad", localResponseGradKernel);
  addGradient("LRN", [](const GradientCall& call) {
    return runKernel("LRNGrad", {call.inputs[0], call.outputs[0], call.dys[0]}, call.attrs);
  });
  addGradient("NeighbourSum", [](const GradientCall& call) {
    return runKernel("NeighbourSum", call.dys, call.attrs);
  });
  addComposedKernel("EluGrad", eluGradKernel);
}

}  // namespace weft

#include <weft/gradients.h>
#include <weft/normalize.h>
#include <weft/reduce.h>
#include <weft/statistics.h>

#include <algorithm>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

/// The shape of weights that lie along some of x's axes, and that in which they broadcast with x.
struct AlongAxes {
  AlongAxes(std::string_view kind, const Tensor& x, std::vector<int> given)
      : axes(std::move(given)), spread(std::vector<int64_t>(x.rank(), 1)) {
    for (int& axis : axes) axis = resolveAxis(kind, axis, x.rank());
    std::ranges::sort(axes);
    for (const int axis : axes) {
      shape.append(x.shape()[axis]);
      spread[axis] = x.shape()[axis];
    }
    if (axes == std::vector{x.rank() - 1}) spread = shape;
  }

  std::vector<int> axes;
  Shape shape;
  Shape spread;
};

/// gamma and beta, as far as the layer has them.
template <class Args>
BatchNormOptions affine(const Call& call, const Args& args, const AlongAxes& along) {
  const auto weight = [&](bool isUsed, std::string_view name, const WeightOptions& options,
                          double first) {
    if (!isUsed) return Tensor();
    return call.weight(name, along.shape, options, initializers::constant(first))
        .reshape(along.spread);
  };
  const Tensor gamma = weight(args.scale, "gamma", args.gamma, 1);
  return {weight(args.center, "beta", args.beta, 0), gamma, args.epsilon};
}

Moments momentsOfRealSteps(const Tensor& x, const Tensor& mask, const std::vector<int>& axes) {
  if (!mask.defined()) return moments(x, axes, true);
  const Tensor isReal = maskFor(mask, x);
  const Tensor count = sum(isReal.broadcastTo(x.shape()).cast(DType::float32), axes, true);
  const Tensor middle = divNoNan(sum(where(isReal, x, 0), axes, true), count);
  return {middle, divNoNan(sum(square(where(isReal, x - middle, 0)), axes, true), count)};
}

}  // namespace

Layer batchNormalization(const BatchNormalizationArgs& args) {
  constexpr std::string_view kKind = "batchNormalization";
  expectAtLeastZero(kKind, "epsilon", args.epsilon);
  expectAtLeastZero(kKind, "momentum", args.momentum);
  expectAtLeastZero(kKind, "1 - momentum", 1 - args.momentum);
  return stepwise(kKind, 2, [=](const Call& call, const Tensor& input) {
    const Tensor x = input.cast(DType::float32);
    const AlongAxes along(kKind, x, {args.axis});
    const BatchNormOptions options = affine(call, args, along);
    const WeightOptions fixed{.trainable = false};
    const Variable means = call.weight("moving_mean", along.shape, fixed, initializers::zeros());
    const Variable variances =
        call.weight("moving_variance", along.shape, fixed, initializers::ones());
    if (!call.isTraining() || call.isFrozen()) {
      return batchNorm(x, means.reshape(along.spread), variances.reshape(along.spread), options);
    }
    std::vector<int> others = axesBetween(0, x.rank());
    std::erase(others, along.axes[0]);
    const Moments batch = momentsOfRealSteps(x, call.mask(), others);
    const auto follow = [&](const Variable& moving, const Tensor& latest) {
      moving.assign(moving * args.momentum +
                    stopGradient(latest).reshape(along.shape) * (1 - args.momentum));
    };
    follow(means, batch.mean);
    follow(variances, batch.variance);
    return batchNorm(x, batch.mean, batch.variance, options);
  });
}

Layer layerNormalization(const NormalizationArgs& args) {
  constexpr std::string_view kKind = "layerNormalization";
  expectAtLeastZero(kKind, "epsilon", args.epsilon);
  return stepwise(kKind, 1, [=](const Call& call, const Tensor& x) {
    const AlongAxes along(kKind, x, args.axes);
    const BatchNormOptions options = affine(call, args, along);
    if (along.axes == std::vector{x.rank() - 1}) {
      return layerNorm(x, LayerNormOptions{options.scale, options.offset, args.epsilon});
    }
    const Moments own = moments(x, along.axes, true);
    return batchNorm(x, own.mean, own.variance, options);
  });
}

Layer groupNormalization(int64_t groups, const NormalizationArgs& args) {
  constexpr std::string_view kKind = "groupNormalization";
  expectCount(kKind, "groups", groups);
  expectAtLeastZero(kKind, "epsilon", args.epsilon);
  if (args.axes.size() != 1) fail(kKind, "it takes 1 axis, but has {}", args.axes.size());
  return stepwise(kKind, 2, [=](const Call& call, const Tensor& x) {
    const AlongAxes along(kKind, x, args.axes);
    const int axis = along.axes[0];
    const Shape& shape = x.shape();
    if (axis == 0 || shape[axis] % groups != 0) {
      fail(kKind, "axis {} of shape {} has no channels for {} groups", axis, shape, groups);
    }
    const Shape split{shape[0], shape.elements(1, axis), groups,
                      shape.elements(axis, x.rank()) / groups};
    const Tensor grouped = x.reshape(split);
    Tensor mask = call.mask();
    if (mask.defined()) mask = maskFor(mask, x).broadcastTo(shape).reshape(split);
    const Moments own = momentsOfRealSteps(grouped, mask, {1, 3});
    Tensor y = ((grouped - own.mean) * rsqrt(own.variance + args.epsilon)).reshape(shape);
    const BatchNormOptions options = affine(call, args, along);
    if (args.scale) y *= options.scale;
    return args.center ? y + options.offset : y;
  });
}

Layer rmsNormalization(double epsilon, const WeightOptions& scale) {
  expectAtLeastZero("rmsNormalization", "epsilon", epsilon);
  return stepwise("rmsNormalization", 1, [=](const Call& call, const Tensor& x) {
    const Tensor factors = call.weight("scale", {x.shape()[-1]}, scale, initializers::ones());
    return rmsNorm(x, RmsNormOptions{factors, epsilon});
  });
}

}  // namespace weft::layers

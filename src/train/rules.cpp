// The arithmetic of each optimizer.
#include <weft/fit.h>

#include <cmath>

#include "base/fail.h"
#include "ops/floating.h"
#include "train/rule.h"

namespace weft::train {
namespace {

void expectDecayRate(std::string_view op, std::string_view name, double value) {
  if (value < 0 || value >= 1 || std::isnan(value)) {
    fail(op, "{} must be at least 0 and below 1, but is {}", name, value);
  }
}

Tensor runningMean(const Tensor& mean, const Tensor& latest, double decay) {
  return mean * decay + latest * (1 - decay);
}

}  // namespace

Optimizer sgd(double learningRate) {
  const auto update = [](const Step& s) { return Tensors{s.value - s.rate * s.gradient}; };
  return {{"sgd", {}, update}, learningRate};
}

Optimizer momentum(double learningRate, double momentum, bool useNesterov) {
  expectAtLeastZero("momentum", "momentum", momentum);
  const auto update = [=](const Step& s) {
    const Tensor velocity = momentum * s.slots[0] + s.gradient;
    const Tensor direction = useNesterov ? momentum * velocity + s.gradient : velocity;
    return Tensors{s.value - s.rate * direction, velocity};
  };
  return {{"momentum", {"momentum"}, update}, learningRate};
}

Optimizer rmsprop(double learningRate, const RmspropOptions& options) {
  expectDecayRate("rmsprop", "decay", options.decay);
  expectAtLeastZero("rmsprop", "momentum", options.momentum);
  expectAtLeastZero("rmsprop", "epsilon", options.epsilon);
  const auto update = [options](const Step& s) {
    const Tensor meanSquare = runningMean(s.slots[0], square(s.gradient), options.decay);
    const auto moveBy = [&](const Tensor& spread) {
      return options.momentum * s.slots[1] + s.rate * s.gradient / sqrt(spread + options.epsilon);
    };
    if (!options.centered) {
      const Tensor move = moveBy(meanSquare);
      return Tensors{s.value - move, meanSquare, move};
    }
    const Tensor mean = runningMean(s.slots[2], s.gradient, options.decay);
    // Rounding can take the variance of a steady gradient below 0.
    const Tensor move = moveBy(relu(meanSquare - square(mean)));
    return Tensors{s.value - move, meanSquare, move, mean};
  };
  Rule rule{"rmsprop", {"rms", "momentum"}, update};
  if (options.centered) rule.slots.emplace_back("mg");
  return {std::move(rule), learningRate};
}

Optimizer adam(double learningRate, const AdamOptions& options) {
  expectDecayRate("adam", "beta1", options.beta1);
  expectDecayRate("adam", "beta2", options.beta2);
  expectAtLeastZero("adam", "epsilon", options.epsilon);
  const auto update = [options](const Step& s) {
    const Tensor mean = runningMean(s.slots[0], s.gradient, options.beta1);
    const Tensor meanSquare = runningMean(s.slots[1], square(s.gradient), options.beta2);
    const Tensor scale = sqrt(meanSquare) * s.correction + options.epsilon;
    return Tensors{s.value - s.rate * (mean / scale), mean, meanSquare};
  };
  const auto factors = [options](double rate, double count) {
    return Factors{rate / (1 - std::pow(options.beta1, count)),
                   1 / std::sqrt(1 - std::pow(options.beta2, count))};
  };
  return {{"adam", {"m", "v"}, update, 0, factors}, learningRate};
}

Optimizer adamw(double learningRate, const AdamwOptions& options) {
  expectAtLeastZero("adamw", "weightDecay", options.weightDecay);
  expectDecayRate("adamw", "beta1", options.beta1);
  expectDecayRate("adamw", "beta2", options.beta2);
  expectAtLeastZero("adamw", "epsilon", options.epsilon);
  // As in Keras, epsilon is added before the correction for bias, which is then all in the rate.
  const auto update = [options](const Step& s) {
    const Tensor mean = runningMean(s.slots[0], s.gradient, options.beta1);
    const Tensor meanSquare = runningMean(s.slots[1], square(s.gradient), options.beta2);
    const bool decays = options.decayVectors || s.value.rank() > 1;
    const Tensor value = decays ? s.value - s.correction * s.value : s.value;
    return Tensors{value - s.rate * (mean / (sqrt(meanSquare) + options.epsilon)), mean,
                   meanSquare};
  };
  const auto factors = [options](double rate, double count) {
    const double correction =
        std::sqrt(1 - std::pow(options.beta2, count)) / (1 - std::pow(options.beta1, count));
    return Factors{rate * correction, rate * options.weightDecay};
  };
  return {{"adamw", {"m", "v"}, update, 0, factors}, learningRate};
}

Optimizer adadelta(double learningRate, const AdadeltaOptions& options) {
  expectDecayRate("adadelta", "rho", options.rho);
  expectAtLeastZero("adadelta", "epsilon", options.epsilon);
  const auto update = [options](const Step& s) {
    const Tensor meanSquare = runningMean(s.slots[0], square(s.gradient), options.rho);
    const Tensor ratio = sqrt(s.slots[1] + options.epsilon) / sqrt(meanSquare + options.epsilon);
    const Tensor move = ratio * s.gradient;
    return Tensors{s.value - s.rate * move, meanSquare,
                   runningMean(s.slots[1], square(move), options.rho)};
  };
  return {{"adadelta", {"accum_grad", "accum_var"}, update}, learningRate};
}

Optimizer adamax(double learningRate, const AdamaxOptions& options) {
  expectDecayRate("adamax", "beta1", options.beta1);
  expectDecayRate("adamax", "beta2", options.beta2);
  expectAtLeastZero("adamax", "epsilon", options.epsilon);
  expectAtLeastZero("adamax", "decay", options.decay);
  const auto update = [options](const Step& s) {
    const Tensor mean = runningMean(s.slots[0], s.gradient, options.beta1);
    const Tensor peak = maximum(s.slots[1] * options.beta2, abs(s.gradient));
    return Tensors{s.value - s.rate * (mean / (peak + options.epsilon)), mean, peak};
  };
  const auto factors = [options](double rate, double count) {
    return Factors{rate / (1 + (count - 1) * options.decay) / (1 - std::pow(options.beta1, count)),
                   1};
  };
  return {{"adamax", {"m", "v"}, update, 0, factors}, learningRate};
}

Optimizer adagrad(double learningRate, double initialAccumulatorValue) {
  expectAtLeastZero("adagrad", "initialAccumulatorValue", initialAccumulatorValue);
  const auto update = [](const Step& s) {
    constexpr double kEpsilon = 1e-7;
    const Tensor squares = s.slots[0] + square(s.gradient);
    return Tensors{s.value - s.rate * (s.gradient / sqrt(squares + kEpsilon)), squares};
  };
  return {{"adagrad", {"accumulator"}, update, initialAccumulatorValue}, learningRate};
}

}  // namespace weft::train

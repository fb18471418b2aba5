#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/gradients.h>
#include <weft/losses.h>
#include <weft/reduce.h>

#include <cfloat>
#include <cmath>
#include <functional>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/recording/tape.h"
#include "ops/floating.h"

namespace weft::losses {
namespace {

/// The labels and the predictions, as floats of one dtype.
std::pair<Tensor, Tensor> comparable(std::string_view op, const Tensor& labels,
                                     const Tensor& predictions,
                                     std::string_view second = "predictions") {
  std::pair both{floatArgument(op, "labels", labels), floatArgument(op, second, predictions)};
  if (labels.shape() != predictions.shape()) {
    fail(op, "the labels have shape {}, but the {} have shape {}", labels.shape(), second,
         predictions.shape());
  }
  if (both.first.dtype() == both.second.dtype()) return both;
  return {cast(labels, DType::float64), cast(predictions, DType::float64)};
}

/// x, without the infinities that a label of 0 cancels.
Tensor uncancelled(const Tensor& label, const Tensor& x) {
  return where(label == 0 && isInf(x), 0, x);
}

Tensor timesLabel(const Tensor& label, const Tensor& x) { return label * uncancelled(label, x); }

/// label * log(x), which for a label of 0 is 0 and has a slope of 0.
Tensor timesLog(const Tensor& label, const Tensor& x) {
  return label * log(where(label == 0 && x == 0, 1, x));
}

/// logSoftmax, for logits that may be infinite.
Tensor logProbabilities(const Tensor& labels, const Tensor& logits) {
  // A row of padding, with no label and every logit masked, would have no softmax.
  const double lowest = logits.dtype() == DType::float64 ? -DBL_MAX : -FLT_MAX;
  const Tensor x = where(labels == 0 && logits == -INFINITY, lowest, logits);
  const Tensor largest = [&] {
    const Tape::Pause pause;
    return max(x, -1, true);
  }();
  const Tensor shifted = where(x == INFINITY, 0, x - largest);
  return shifted - log(sum(exp(shifted), -1, true));
}

/// Its gradient takes a few ops, where going back through all the masks would take dozens.
CustomGrad softmaxEntropy(const Tensor& labels, const Tensor& logits) {
  const Tensor logs = logProbabilities(labels, logits);
  const Tensor factors = uncancelled(labels, logs);
  return {-sum(labels * factors, -1), [=](const Tensor& dy) {
            const Tensor each = expandDims(dy, -1);
            return Tensors{-each * factors, each * (exp(logs) * sum(labels, -1, true) - labels)};
          }};
}

using Formula = std::function<Tensor(const Tensor& labels, const Tensor& predictions)>;

/// The losses times their weights. A weight of 0 hides a loss or a label that is not finite. Its
/// inputs are replaced, so that its gradient is 0 too.
Tensor weightedLosses(std::string_view op, const std::pair<Tensor, Tensor>& inputs,
                      const Formula& formula, const Tensor& weights) {
  const Tensor hidden = [&] {
    const Tape::Pause pause;
    const Tensor losses = formula(inputs.first, inputs.second);
    checkedSize(op, broadcastShapes(op, losses.shape(), weights.shape()));
    const auto perInput = [&](const Tensor& x) {
      return losses.rank() < inputs.first.rank() ? expandDims(x, -1) : x;
    };
    return perInput(weights == 0) && !(perInput(isFinite(losses)) && isFinite(inputs.first));
  }();
  constexpr double kHarmless = 0.5;
  return weights *
         formula(where(hidden, kHarmless, inputs.first), where(hidden, kHarmless, inputs.second));
}

template <class Options>
Tensor weigh(std::string_view op, const std::pair<Tensor, Tensor>& inputs, const Options& options,
             const Formula& formula) {
  const bool isWeighted = options.weights.defined();
  Tensor weights = isWeighted ? floatArgument(op, "weights", options.weights) : 1;
  if (isWeighted && inputs.first.dtype() == DType::float64)
    weights = cast(options.weights, DType::float64);
  Tensor weighted = isWeighted ? weightedLosses(op, inputs, formula, weights)
                               : formula(inputs.first, inputs.second);
  const auto sumOver = [&](const Tensor& shares) {
    if (!isWeighted) return mean(weighted);
    const int64_t repeats = weighted.size() / std::max<int64_t>(weights.size(), 1);
    return divNoNan(sum(weighted), sum(shares) * repeats);
  };
  switch (options.reduction) {
    case Reduction::none: return weighted;
    case Reduction::mean: return sumOver(weights);
    case Reduction::sum: return sum(weighted);
    case Reduction::sumByNonzeroWeights: return sumOver(cast(weights != 0, weights.dtype()));
  }
  fail(op, "{} is not a Reduction", static_cast<int>(options.reduction));
}

Tensor smoothed(std::string_view op, const Tensor& labels, double share, int64_t classes) {
  expectAtLeastZero(op, "labelSmoothing", share);
  if (share > 1) fail(op, "labelSmoothing must be at most 1, but is {}", share);
  return share == 0 ? labels : labels * (1 - share) + share / static_cast<double>(classes);
}

}  // namespace

Tensor computeWeightedLoss(const Tensor& losses, const LossOptions& options) {
  constexpr std::string_view kOp = "computeWeightedLoss";
  const Tensor given = floatArgument(kOp, "losses", losses);
  return weigh(kOp, {given, given}, options, [](const Tensor& x, const Tensor&) { return x; });
}

Tensor absoluteDifference(const Tensor& labels, const Tensor& predictions,
                          const LossOptions& options) {
  constexpr std::string_view kOp = "absoluteDifference";
  return weigh(kOp, comparable(kOp, labels, predictions), options,
               [](const Tensor& y, const Tensor& p) { return abs(y - p); });
}

Tensor meanSquaredError(const Tensor& labels, const Tensor& predictions,
                        const LossOptions& options) {
  constexpr std::string_view kOp = "meanSquaredError";
  return weigh(kOp, comparable(kOp, labels, predictions), options,
               [](const Tensor& y, const Tensor& p) { return squaredDifference(y, p); });
}

Tensor cosineDistance(const Tensor& labels, const Tensor& predictions, int axis,
                      const LossOptions& options) {
  constexpr std::string_view kOp = "cosineDistance";
  const auto inputs = comparable(kOp, labels, predictions);
  // From the end, since weights may add axes in front.
  const int along = resolveAxis(kOp, axis, labels.rank()) - labels.rank();
  return weigh(kOp, inputs, options, [&](const Tensor& y, const Tensor& p) {
    return 1 - sum(timesLabel(y, p), along, true);
  });
}

Tensor hingeLoss(const Tensor& labels, const Tensor& predictions, const LossOptions& options) {
  constexpr std::string_view kOp = "hingeLoss";
  return weigh(kOp, comparable(kOp, labels, predictions), options,
               [](const Tensor& y, const Tensor& p) { return relu(1 - timesLabel(2 * y - 1, p)); });
}

Tensor huberLoss(const Tensor& labels, const Tensor& predictions, const HuberOptions& options) {
  constexpr std::string_view kOp = "huberLoss";
  const auto inputs = comparable(kOp, labels, predictions);
  expectAtLeastZero(kOp, "delta", options.delta);
  return weigh(kOp, inputs, options, [&](const Tensor& y, const Tensor& p) {
    const Tensor error = p - y;
    const Tensor slope = clipByValue(error, -options.delta, options.delta);
    return slope * (error - 0.5 * slope);
  });
}

Tensor logLoss(const Tensor& labels, const Tensor& predictions, const LogLossOptions& options) {
  constexpr std::string_view kOp = "logLoss";
  const auto inputs = comparable(kOp, labels, predictions);
  const double epsilon = options.epsilon;
  expectAtLeastZero(kOp, "epsilon", epsilon);
  return weigh(kOp, inputs, options, [&](const Tensor& y, const Tensor& p) {
    return timesLog(y - 1, 1 - p + epsilon) - timesLog(y, p + epsilon);
  });
}

Tensor sigmoidCrossEntropy(const Tensor& multiClassLabels, const Tensor& logits,
                           const CrossEntropyOptions& options) {
  constexpr std::string_view kOp = "sigmoidCrossEntropy";
  auto inputs = comparable(kOp, multiClassLabels, logits, "logits");
  inputs.first = smoothed(kOp, inputs.first, options.labelSmoothing, 2);
  return weigh(kOp, inputs, options, [](const Tensor& y, const Tensor& x) {
    // The loss is softplus(x) - x * y, and the same for -x and 1 - y. For a negative logit its
    // terms don't cancel. Either form is smooth at 0, as one made of abs and relu is not.
    const Tensor isPositive = x > 0;
    const Tensor negative = where(isPositive, -x, x);
    return softplus(negative) - timesLabel(where(isPositive, 1 - y, y), negative);
  });
}

Tensor softmaxCrossEntropy(const Tensor& onehotLabels, const Tensor& logits,
                           const CrossEntropyOptions& options) {
  constexpr std::string_view kOp = "softmaxCrossEntropy";
  auto inputs = comparable(kOp, onehotLabels, logits, "logits");
  const int64_t classes = logits.rank() == 0 ? 0 : logits.shape()[-1];
  if (classes == 0) fail(kOp, "logits of shape {} have no classes on a last axis", logits.shape());
  inputs.first = smoothed(kOp, inputs.first, options.labelSmoothing, classes);
  return weigh(kOp, inputs, options, customGrad(softmaxEntropy));
}

}  // namespace weft::losses

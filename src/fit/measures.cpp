#include "fit/measures.h"

#include <weft/arrange.h>
#include <weft/reduce.h>

#include <algorithm>

#include "base/spellings.h"
#include "layers/arguments.h"

namespace weft {
namespace {

constexpr auto kApart = losses::Reduction::none;

/// Labels for one output may leave its axis out.
Tensor labelsLike(const Tensor& labels, const Tensor& predictions) {
  return labels.rank() + 1 == predictions.rank() && predictions.shape()[-1] == 1
             ? labels.expandDims(-1)
             : labels;
}

/// Classes may be floats, and may have a last axis of length 1.
Tensor classesFor(const Tensor& labels, const Tensor& logits) {
  const bool hasAxis = labels.rank() == logits.rank() && labels.shape()[-1] == 1;
  const Tensor classes = hasAxis ? labels.squeeze(-1) : labels;
  return classes.dtype() == DType::int64 ? classes : classes.cast(DType::int32);
}

Tensor meanOfFeatures(const Tensor& x) { return x.rank() > 1 ? mean(x, -1) : x; }

template <class Options, Tensor (*Loss)(const Tensor&, const Tensor&, const Options&)>
Tensor featureLoss(const Tensor& labels, const Tensor& predictions) {
  return meanOfFeatures(Loss(labelsLike(labels, predictions), predictions, {.reduction = kApart}));
}

Tensor accuracy(const Tensor& labels, const Tensor& scores) {
  if (scores.rank() < 2 || scores.shape()[-1] < 2) {
    fail("accuracy", "outputs of shape {} have no classes; use binaryAccuracy", scores.shape());
  }
  const Tensor chosen = argMax(scores, -1);
  const Tensor right =
      labels.shape() == scores.shape() ? argMax(labels, -1) : classesFor(labels, scores);
  expectShape("accuracy", "labels", right.shape(), chosen.shape());
  return chosen == right;
}

Tensor binaryAccuracy(const Tensor& labels, const Tensor& logits) {
  const Tensor right = labelsLike(labels, logits);
  expectShape("binaryAccuracy", "labels", right.shape(), logits.shape());
  return meanOfFeatures((logits > 0) == (right > 0.5));
}

}  // namespace

Measure::Measure(const char* known) : name(known) {
  using namespace losses;
  using X = const Tensor&;
  static constexpr std::pair<std::string_view, Tensor (*)(X, X)> kAll[] = {
      {"meanSquaredError", featureLoss<LossOptions, meanSquaredError>},
      {"meanAbsoluteError", featureLoss<LossOptions, absoluteDifference>},
      {"huberLoss", featureLoss<HuberOptions, huberLoss>},
      {"logLoss", featureLoss<LogLossOptions, logLoss>},
      {"sigmoidCrossEntropy", featureLoss<CrossEntropyOptions, sigmoidCrossEntropy>},
      {"softmaxCrossEntropy",
       [](X y, X p) { return softmaxCrossEntropy(y, p, {.reduction = kApart}); }},
      {"sparseSoftmaxCrossEntropy",
       [](X y, X p) {
         return sparseSoftmaxCrossEntropy(classesFor(y, p), p, {.reduction = kApart});
       }},
      {"accuracy", accuracy},
      {"binaryAccuracy", binaryAccuracy},
  };
  std::array<std::string_view, std::size(kAll)> names;
  for (size_t i = 0; i < names.size(); ++i) names[i] = kAll[i].first;
  function = kAll[placeOfName("loss or metric", names, name)].second;
}

namespace fitting {

Measures::Measures(std::string_view op, const Measure& loss, const std::vector<Measure>& metrics)
    : op_(op), loss_(loss), metrics_(metrics) {
  if (!loss.function) fail(op, "the function of the loss is empty");
  for (const Measure& metric : metrics) {
    if (!metric.function) fail(op, "the function of '{}' is empty", metric.name);
    if (std::ranges::count(names_, metric.name) > 0)
      fail(op, "two logs are named '{}'", metric.name);
    names_.push_back(metric.name);
  }
}

std::pair<Tensor, Tensor> Measures::sumAndCount(const Measure& measure, const Batch& batch,
                                                const layers::Masked& output,
                                                const Tensor& weights) const {
  if (!batch.y.defined()) fail(op_, "the data have no labels");
  Tensor each = measure.function(batch.y, output.tensor).cast(DType::float32);
  const auto spread = [&](std::string_view what, const Tensor& x) {
    const Tensor padded = layers::maskFor(x, each);
    if (broadcastsTo(padded.shape(), each.shape())) return padded.broadcastTo(each.shape());
    fail(op_, "'{}' gives shape {}, which doesn't fit {} of shape {}", measure.name, each.shape(),
         what, x.shape());
  };
  if (weights.defined()) {
    const Tensor factors = spread("sample weights", weights).cast(DType::float32);
    each = where(factors == 0, 0, each) * factors;
  }
  if (output.mask.defined()) {
    const Tensor isReal = spread("the output's mask", output.mask);
    return {sum(where(isReal, each, 0)), sum(isReal.cast(DType::float32))};
  }
  // One number is the mean of a whole batch.
  const int64_t examples = batch.y.shape()[0];
  if (each.rank() == 0) return {each * examples, examples};
  return {sum(each), each.size()};
}

Tensor Measures::loss(const Batch& batch, const layers::Masked& output) const {
  const auto [total, count] = sumAndCount(loss_, batch, output, batch.sampleWeight);
  return total / maximum(count, 1);
}

Tensor Measures::totals(const Batch& batch, const layers::Masked& output,
                        const Tensor& loss) const {
  const int64_t examples = batch.y.shape()[0];
  Tensors all{loss.cast(DType::float32) * examples, Tensor(examples)};
  for (const Measure& metric : metrics_) {
    const auto [total, count] = sumAndCount(metric, batch, output, {});
    all.insert(all.end(), {total, count});
  }
  return stack(all);
}

void Measures::accumulate(std::vector<double>& sums, const Tensor& totals) {
  const std::vector<float> latest = totals.toVector<float>();
  sums.resize(latest.size());
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += latest[i];
}

Logs Measures::means(const std::vector<double>& sums, const std::string& prefix) const {
  Logs logs;
  for (size_t i = 0; i < names_.size() && 2 * i + 1 < sums.size(); ++i) {
    logs[prefix + names_[i]] = sums[2 * i] / std::max(sums[2 * i + 1], 1.0);
  }
  return logs;
}

}  // namespace fitting
}  // namespace weft

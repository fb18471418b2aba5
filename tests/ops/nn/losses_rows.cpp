#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

using LossReduction = losses::Reduction;

/// A loss of labels and predictions, with weights that may be `Tensor()`.
using LossFunction =
    std::function<Tensor(const Tensor& y, const Tensor& p, const Tensor& w, LossReduction r)>;

#define WEFT_LOSS(...)                                                                      \
  [](const Tensor& y, [[maybe_unused]] const Tensor& p, const Tensor& w, LossReduction r) { \
    return losses::__VA_ARGS__;                                                             \
  }

struct LossForm {
  LossFunction run;
  std::string tfjs;  ///< Of the same four names.
  Shape ofLosses = {3, 4};
  Interval predictions = {};
};

/// Each reduction with no weights, with weights that broadcast, and with some that are 0.
Calls callsOfLoss(const std::vector<LossForm>& forms) {
  Calls calls;
  for (const LossForm& form : forms) {
    const auto add = [&](const Shape& shape, const Tensor& weights, int reduction, bool isSmooth) {
      Tensors inputs{floats(shape, {0, 1}), floats(shape, form.predictions)};
      if (weights.defined()) inputs.push_back(weights);
      calls.push_back({inputs,
                       WEFT_CALL(form.run(x[0], x[1], x.size() > 2 ? x[2] : Tensor(),
                                          static_cast<LossReduction>(reduction))),
                       fmt::format("((y, p, w, r) => tf.losses.{})(x[0], x[1], x[2], {})",
                                   form.tfjs, reduction),
                       isSmooth});
    };
    for (int reduction = 0; reduction < 4; ++reduction) {
      add({3, 4}, {}, reduction, true);
      add({3, 4}, floats(dice().within(form.ofLosses), {0.5, 2}), reduction, true);
      add({3, 4}, tensor({0, 2, 0.75}, form.ofLosses.rank() == 1 ? Shape{3} : Shape{3, 1}),
          reduction, false);
    }
    add({0, 4}, {}, 3, false);
    add({50, 9}, {}, 3, false);
  }
  return calls;
}

OpRow lossRow(const std::string& name, const std::vector<LossForm>& forms,
              std::vector<Refusal> refusals = {}) {
  const LossFunction run = forms[0].run;
  constexpr LossReduction kSum = LossReduction::sum;
  refusals.push_back({[=] { run(tensor({"a"}), {1}, 1, kSum); }, {name, "real", "string"}});
  refusals.push_back(
      {[=] { run({1}, {1}, complex(1, 1), kSum); }, {name, "'weights'", "complex64"}});
  refusals.push_back({[=] {
                        run(ones({2, 2}), ones({2, 2}), ones({3, 3}), kSum);
                      },
                      {name, "[3,3]", "do not broadcast"}});
  if (name != "computeWeightedLoss") {
    refusals.push_back({[=] { run({1, 2}, {1}, 1, kSum); }, {name, "[2]", "[1]"}});
  }
  return {"losses." + name, [forms] { return callsOfLoss(forms); }, 2, 2e-6, std::move(refusals)};
}

std::vector<OpRow> lossRows() {
  return {
      lossRow("computeWeightedLoss",
              {{WEFT_LOSS(computeWeightedLoss(y, {w, r})), "computeWeightedLoss(y, w, r)"}},
              {WEFT_REFUSAL(losses::computeWeightedLoss(1, {.reduction = LossReduction{7}}),
                            "7 is not a Reduction")}),
      lossRow("absoluteDifference",
              {{WEFT_LOSS(absoluteDifference(y, p, {w, r})), "absoluteDifference(y, p, w, r)"}}),
      lossRow("meanSquaredError",
              {{WEFT_LOSS(meanSquaredError(y, p, {w, r})), "meanSquaredError(y, p, w, r)"}}),
      lossRow(
          "cosineDistance",
          {{WEFT_LOSS(cosineDistance(y, p, -1, {w, r})),
            "cosineDistance(y, p, -1, w, r)",
            {3, 1},
            {-1, 0}}},
          {WEFT_REFUSAL(losses::cosineDistance({1, 0}, {0, 1}, 1), "cosineDistance", "axis 1")}),
      lossRow("hingeLoss", {{WEFT_LOSS(hingeLoss(y, p, {w, r})), "hingeLoss(y, p, w, r)"}}),
      lossRow("huberLoss",
              {{WEFT_LOSS(huberLoss(y, p, {.weights = w, .reduction = r})),
                "huberLoss(y, p, w, undefined, r)"},
               {WEFT_LOSS(huberLoss(y, p, {w, 1.75, r})), "huberLoss(y, p, w, 1.75, r)"}},
              {WEFT_REFUSAL(losses::huberLoss(1, 2, {.delta = -1}), "huberLoss", "delta", "-1")}),
      lossRow("logLoss",
              {{.run = WEFT_LOSS(logLoss(y, p, {.weights = w, .reduction = r})),
                .tfjs = "logLoss(y, p, w, undefined, r)",
                .predictions = {0.1, 0.9}},
               {.run = WEFT_LOSS(logLoss(y, p, {w, 0.125, r})),
                .tfjs = "logLoss(y, p, w, 0.125, r)",
                .predictions = {0, 1}}},
              {WEFT_REFUSAL(losses::logLoss(1, 1, {.epsilon = NAN}), "logLoss", "epsilon", "nan")}),
      lossRow("sigmoidCrossEntropy",
              {{WEFT_LOSS(sigmoidCrossEntropy(y, p, {.weights = w, .reduction = r})),
                "sigmoidCrossEntropy(y, p, w, undefined, r)"},
               {WEFT_LOSS(sigmoidCrossEntropy(y, p, {w, 0.3, r})),
                "sigmoidCrossEntropy(y, p, w, 0.3, r)"}},
              {WEFT_REFUSAL(losses::sigmoidCrossEntropy(1, 1, {.labelSmoothing = 2}),
                            "labelSmoothing", "2")}),
      lossRow("softmaxCrossEntropy",
              {{WEFT_LOSS(softmaxCrossEntropy(y, p, {.weights = w, .reduction = r})),
                "softmaxCrossEntropy(y, p, w, undefined, r)",
                {3}},
               {WEFT_LOSS(softmaxCrossEntropy(y, p, {w, 0.3, r})),
                "softmaxCrossEntropy(y, p, w, 0.3, r)",
                {3}}},
              {WEFT_REFUSAL(losses::softmaxCrossEntropy(1, 1), "softmaxCrossEntropy", "[]"),
               WEFT_REFUSAL(losses::softmaxCrossEntropy({1}, {1}, {.labelSmoothing = -1}),
                            "labelSmoothing", "-1")}),
  };
}

#undef WEFT_LOSS

const OpRows kLossRows([] { return alsoInFloat64(lossRows()); });

}  // namespace
}  // namespace weft::test

// The corners of the losses. ops/losses_rows.cpp checks each against tfjs.
#include <cmath>

#include "support.h"

namespace weft::test {
namespace {

TEST(Losses, AreFloat32ForAnyRealDType) {
  const losses::LossOptions options{.weights = ints({1, 1}), .reduction = losses::Reduction::mean};
  EXPECT_SAME(losses::absoluteDifference(ints({0, 0}), ints({1, 2}), options), 1.5);
  EXPECT_SAME(losses::meanSquaredError(ints({0}), ints({65536})), 0x1p32);
  EXPECT_SAME(losses::hingeLoss({true, false}, {0.5, 2}, {.weights = {true, false}}), 0.5);
}

TEST(Losses, AverageOverWeightsThatStretchThem) {
  const Tensor column = tensor({{1}, {2}, {6}});
  for (const auto reduction : {losses::Reduction::mean, losses::Reduction::sumByNonzeroWeights}) {
    EXPECT_SAME(losses::computeWeightedLoss(column, {{1, 0, 1}, reduction}), 3);
    EXPECT_SAME(losses::computeWeightedLoss(column, {0, reduction}), 0);
  }
}

TEST(Losses, AreAccurateForLargeLogits) {
  const Tensor each = losses::sigmoidCrossEntropy({1, 0, 1, 0}, {1000, 1000, 30, -30},
                                                  {.reduction = losses::Reduction::none});
  EXPECT_SAME(each.slice(0, 2), {0, 1000});
  EXPECT_SAME(each.slice(2) * std::exp(30), {1, 1}, 1e-6);
  EXPECT_SAME(losses::softmaxCrossEntropy({0, 1}, {1000, -1000}), 2000);
}

TEST(Losses, LetALabelOfZeroCancelAnInfinity) {
  const auto entropy = [](const Tensor& labels) {
    return [=](const Tensor& x) { return losses::softmaxCrossEntropy(labels, x); };
  };
  const Tensor masked = {1, 2, -kInf};
  EXPECT_SAME(entropy({0, 1, 0})(masked), 0.31326169, 1e-6);
  EXPECT_SAME(grad(entropy({0, 1, 0}))(masked), {0.26894142, -0.26894142, 0}, 1e-6);
  EXPECT_SAME(entropy({0, 0, 1})(masked), kInf);
  EXPECT_SAME(grad(entropy({0, 0, 1}))(masked), {0.26894142, 0.73105858, -1}, 1e-6);
  for (const auto& [labels, logits] :
       {std::pair<Tensor, Tensor>{{0, 1, 0}, {1, kInf, -kInf}}, {zeros({3}), fill({3}, -kInf)}}) {
    EXPECT_SAME(abs(entropy(labels)(logits)), 0);
    EXPECT_SAME(abs(grad(entropy(labels))(logits)), {0, 0, 0});
  }
  EXPECT_SAME(entropy({0, 1})({kNaN, 1}), kNaN);

  constexpr auto kEach = losses::Reduction::none;
  const auto binary = [](const Tensor& x) {
    return losses::sigmoidCrossEntropy({1, 0, 0, 1}, x, {.reduction = kEach});
  };
  const Tensor certain = {kInf, -kInf, kInf, -kInf};
  EXPECT_SAME(binary(certain), {0, 0, kInf, kInf});
  EXPECT_SAME(grad(binary)(certain) + 1, {1, 1, 2, 0});
  const auto exact = [](const Tensor& p) { return losses::logLoss({0, 1}, p, {.epsilon = 0}); };
  EXPECT_SAME(abs(exact({0, 1})), 0);
  EXPECT_SAME(grad(exact)({0, 1}), {0.5, -0.5});
  EXPECT_SAME(losses::cosineDistance({1, 0}, {0.25, kInf}, 0), 0.75);
}

TEST(Losses, HideWhatHasAWeightOfZero) {
  using Loss = std::function<Tensor(const Tensor& y, const Tensor& p, const Tensor& w)>;
  const std::vector<Loss> all{
      [](auto&, auto& p, auto& w) { return losses::computeWeightedLoss(p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::absoluteDifference(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::meanSquaredError(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::cosineDistance(y, p, 1, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::hingeLoss(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::huberLoss(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::logLoss(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) { return losses::sigmoidCrossEntropy(y, p, {.weights = w}); },
      [](auto& y, auto& p, auto& w) {
        return losses::softmaxCrossEntropy(y, p, {.weights = w.flatten()});
      }};
  for (const Loss& loss : all) {
    const auto withSecondRow = [&](float label, float prediction) {
      const auto f = [&](const Tensor& p) { return loss({{1, 0}, {label, 0}}, p, {{2}, {0}}); };
      const Tensor p = {{0.25, 0.5}, {prediction, 0.5}};
      return concat({f(p).flatten(), grad(f)(p).flatten()}) + 1;
    };
    for (const float bad : {kInf, -kInf, kNaN}) {
      EXPECT_SAME(withSecondRow(1, bad), withSecondRow(1, 0.5));
      EXPECT_SAME(withSecondRow(bad, 0.5), withSecondRow(1, 0.5));
    }
  }
}

TEST(Losses, AreSmoothWhereAnErrorOrALogitIsZero) {
  const auto entropy = [](const Tensor& x) { return losses::sigmoidCrossEntropy(1, x); };
  EXPECT_SAME(grad(entropy)(0), -0.5);
  EXPECT_SAME(grad(grad(entropy))(0), 0.25);
  EXPECT_SAME(grad(grad([](const Tensor& x) { return losses::huberLoss(0, x); }))(0), 1);
}

TEST(Losses, SmoothLabelsOverTheLastAxisAtAnyRank) {
  const Tensor labels = {0, 1, 0};
  const Tensor logits = {1, 2, 4};
  const Tensor expected = losses::softmaxCrossEntropy({0.1, 0.8, 0.1}, logits);
  for (const Shape& shape : {Shape{3}, Shape{1, 1, 3}}) {
    EXPECT_SAME(losses::softmaxCrossEntropy(labels.reshape(shape), logits.reshape(shape),
                                            {.labelSmoothing = 0.3}),
                expected, 1e-6);
  }
}

}  // namespace
}  // namespace weft::test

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
    EXPECT_SAME(losses::computeWeightedLoss(column, {0, reduction}), kNaN);
  }
}

TEST(Losses, AreAccurateForLargeLogits) {
  const Tensor each = losses::sigmoidCrossEntropy({1, 0, 1, 0}, {1000, 1000, 30, -30},
                                                  {.reduction = losses::Reduction::none});
  EXPECT_SAME(each.slice(0, 2), {0, 1000});
  EXPECT_SAME(each.slice(2) * std::exp(30), {1, 1}, 1e-6);
  EXPECT_SAME(losses::softmaxCrossEntropy({0, 1}, {1000, -1000}), 2000);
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

// What the table can't say of the dtypes that tfjs lacks: that gradients have all of float64's
// precision, and that int64 is exact past 2^53.
#include <numeric>

#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

class NetworkDTypes : public testing::Test {
 protected:
  Tensor draw(const Shape& shape, Interval range = {}, DType dtype = DType::float32) {
    return random_.array(shape, DType::float64, range).toTensor().cast(dtype);
  }

  Tensor doubles(const Shape& shape, Interval range = {}) {
    return draw(shape, range, DType::float64);
  }

  /// Compares each slope with a difference of the fourth order, which is good to about 1e-11. A
  /// step in float32 would be off by 1e-8 or more.
  void expectPreciseGradient(const Tensor& x, const std::function<Tensor(const Tensor&)>& f) {
    ASSERT_EQ(f(x).dtype(), DType::float64);
    const Tensor dy = doubles(f(x).shape());
    const Tensor dx = grad(f)(x, dy);
    ASSERT_EQ(dx.dtype(), DType::float64);
    const std::vector<double> slopes = dx.toVector<double>();
    const std::vector<double> weights = dy.toVector<double>();
    double worst = 0;
    for (size_t i = 0; i < slopes.size(); ++i) {
      const auto lossAt = [&](double step) {
        std::vector<double> moved = x.toVector<double>();
        moved[i] += step;
        const std::vector<double> y =
            f(tensor(moved, x.shape(), DType::float64)).toVector<double>();
        return std::inner_product(y.begin(), y.end(), weights.begin(), 0.0);
      };
      constexpr double kStep = 0x1p-13;
      const double expected =
          (8 * (lossAt(kStep) - lossAt(-kStep)) - (lossAt(2 * kStep) - lossAt(-2 * kStep))) /
          (12 * kStep);
      worst = std::max(worst, std::abs(slopes[i] - expected) / (1 + std::abs(expected)));
    }
    EXPECT_TRUE(all(isFinite(dx)).item<bool>());
    EXPECT_LT(worst, 1e-9);
  }

 private:
  Random random_{1};
};

#define EXPECT_PRECISE_GRADIENT(at, ...)                                     \
  do {                                                                       \
    SCOPED_TRACE(#__VA_ARGS__);                                              \
    expectPreciseGradient(at, [&](const Tensor& x) { return __VA_ARGS__; }); \
  } while (false)

using Float64Gradients = NetworkDTypes;

TEST_F(Float64Gradients, OfNormalizations) {
  const Tensor at = doubles({2, 1, 9});
  const Tensor mean = draw({9});
  const Tensor variance = draw({9}, {0.5, 2});
  EXPECT_PRECISE_GRADIENT(at, softmax(x));
  EXPECT_PRECISE_GRADIENT(at, logSoftmax(x, 0));
  EXPECT_PRECISE_GRADIENT(at, batchNorm(x, mean, variance));
  EXPECT_PRECISE_GRADIENT(variance.cast(DType::float64), batchNorm(at, mean, x));
  EXPECT_PRECISE_GRADIENT(at, localResponseNormalization(x, {2, 1.1, 0.3, 0.6}));
  EXPECT_PRECISE_GRADIENT(at, localResponseNormalization(x, {8, 1.1, 0.3, 0.75}));
  EXPECT_PRECISE_GRADIENT(at, dropout(x, 0.3, {}, 7));
}

TEST_F(Float64Gradients, OfLosses) {
  const Tensor at = doubles({2, 3}, {0.1, 0.9});
  const Tensor labels = draw({2, 3}, {0, 1});
  const Tensor weights = draw({2, 1}, {0.5, 2});
  EXPECT_PRECISE_GRADIENT(at,
                          losses::meanSquaredError(labels, x, {weights, losses::Reduction::mean}));
  EXPECT_PRECISE_GRADIENT(at, losses::huberLoss(labels, x, {weights, 0.1}));
  EXPECT_PRECISE_GRADIENT(at, losses::logLoss(labels, x));
  EXPECT_PRECISE_GRADIENT(at, losses::sigmoidCrossEntropy(labels, x, {weights, 0.1}));
  EXPECT_PRECISE_GRADIENT(at, losses::softmaxCrossEntropy(labels, x, {.labelSmoothing = 0.1}));
}

TEST_F(Float64Gradients, OfPoolingAndDilation) {
  const Tensor at = doubles({2, 3, 4, 2});
  const Tensor filter = doubles({2, 2, 2});
  EXPECT_PRECISE_GRADIENT(at, avgPool(x, 3, 2, "same"));
  EXPECT_PRECISE_GRADIENT(at, avgPool3d(x, 3, 1, "same"));
  EXPECT_PRECISE_GRADIENT(at, maxPool(x, 2, 1, "same"));
  EXPECT_PRECISE_GRADIENT(at, maxPool3d(x, 2, 1, "valid"));
  EXPECT_PRECISE_GRADIENT(at, maxPoolWithArgmax(x, 2, 1, "same", true).result);
  EXPECT_PRECISE_GRADIENT(at, dilation2d(x, filter, 1, "same"));
  EXPECT_PRECISE_GRADIENT(filter, dilation2d(at, x, 1, "same"));
}

TEST_F(Float64Gradients, OfImageOps) {
  const Tensor at = doubles({1, 3, 4, 3});
  const Tensor boxes = tensor({{0.1, -0.2, 0.83, 0.9}});
  const Tensor map = tensor({{0.83, 0.31, -0.57, -0.21, 0.72, 0.43, 0.01, 0.02}});
  EXPECT_PRECISE_GRADIENT(at, image::resizeBilinear(x, {7, 3}));
  EXPECT_PRECISE_GRADIENT(at, image::resizeNearestNeighbor(x, {7, 3}));
  EXPECT_PRECISE_GRADIENT(at, image::rotateWithOffset(x, 0.5));
  EXPECT_PRECISE_GRADIENT(at, image::rgbToGrayscale(x));
  for (const char* method : {"nearest", "bilinear"}) {
    EXPECT_PRECISE_GRADIENT(at, image::cropAndResize(x, boxes, {0}, {4, 4}, {method}));
    EXPECT_PRECISE_GRADIENT(at, image::transform(x, map, {method, "reflect"}));
  }
  EXPECT_PRECISE_GRADIENT(boxes.cast(DType::float64), image::cropAndResize(at, x, {0}, {4, 4}));
  EXPECT_PRECISE_GRADIENT(map.cast(DType::float64),
                          image::transform(at, x, {"bilinear", "constant", 0.1}));
  const Tensor scores = tensor({0.9, 0.8, 0.3});
  EXPECT_PRECISE_GRADIENT(
      doubles({3, 4}),
      image::nonMaxSuppressionWithScore(x, scores, 3, {.softNmsSigma = 0.3}).selectedScores);
}

#undef EXPECT_PRECISE_GRADIENT

TEST_F(NetworkDTypes, OneFloat64WidensTheOthersBeforeAnyArithmetic) {
  const Tensor x = tensor({0.7, 0.2}, DType::float64);
  EXPECT_DOUBLE_EQ(batchNorm(x, 0.1, tensor({3, 3})).toVector<double>()[0],
                   (0.7 - 0.1) / std::sqrt(3.001));
  const Tensor loss = losses::sigmoidCrossEntropy(ints({1, 0}), x, {.labelSmoothing = 0.1});
  const double expected =
      (std::log1p(std::exp(0.7)) - 0.7 * 0.95 + std::log1p(std::exp(0.2)) - 0.2 * 0.05) / 2;
  EXPECT_DOUBLE_EQ(loss.item<double>(), expected);
  const Tensor masked = tensor({-1e300, -kInf}, DType::float64);
  EXPECT_SAME(losses::softmaxCrossEntropy({1, 0}, masked), scalar(0, DType::float64));
}

TEST_F(NetworkDTypes, Int64WindowsAreExactWhereDoublesAreNot) {
  const Tensor base = tensor(std::vector<int64_t>{-(int64_t{1} << 62) - 1}, {1}, DType::int64);
  const Tensor x = draw({2, 5, 6, 3}, {0, 9}, DType::int32);
  const Tensor filter = draw({2, 3, 3}, {-4, 4}, DType::int32);
  const auto expectShifted = [&](const Tensor& actual, const Tensor& expected) {
    EXPECT_SAME(actual - base, expected.cast(DType::int64));
  };
  expectShifted(maxPool(x + base, 3, 2, "same"), maxPool(x, 3, 2, "same"));
  expectShifted(maxPool3d(x + base, 2, 1, "same"), maxPool3d(x, 2, 1, "same"));
  expectShifted(dilation2d(x + base, filter, 1, "same"), dilation2d(x, filter, 1, "same"));
  for (const bool withBatch : {false, true}) {
    EXPECT_SAME(maxPoolWithArgmax(x + base, 3, 2, "same", withBatch).indexes,
                maxPoolWithArgmax(x, 3, 2, "same", withBatch).indexes);
  }
  EXPECT_EQ(maxPool(x + base, 1, 1, 1).toVector<int64_t>()[0], INT64_MIN);
}

TEST_F(NetworkDTypes, NarrowActivationsAreWidened) {
  const Tensor half = draw({1, 4, 4, 2}, {}, DType::float16);
  const Tensor bytes = draw({1, 4, 4, 2}, {0, 255}, DType::uint8);
  const auto expectWidened = [](const Tensor& x, DType wide, const auto& op) {
    EXPECT_SAME(op(x), op(x.cast(wide)));
  };
  expectWidened(half, DType::float32, [](const Tensor& x) { return softmax(x); });
  expectWidened(half, DType::float32, [](const Tensor& x) { return dropout(x, 0.5, {}, 1); });
  expectWidened(half, DType::float32, [](const Tensor& x) { return avgPool(x, 2, 1, "same"); });
  expectWidened(half, DType::float32, [](const Tensor& x) { return real(rfft(x)); });
  expectWidened(bytes, DType::int32, [](const Tensor& x) { return maxPool(x, 2, 1, "same"); });
  expectWidened(bytes, DType::int32, [](const Tensor& x) { return batchNorm(x, 128, 9); });
}

}  // namespace
}  // namespace weft::test

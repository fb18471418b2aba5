// What finite differences can't say of pooling: ties, empty windows, and tfjs's calling habits.
#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

/// One image of one row, with one channel.
Tensor pixelRow(const Literal& values) { return reshape(tensor(values), {1, 1, -1, 1}); }

TEST(Pooling, TheFirstOfTiedMaximaGetsTheGradient) {
  const Tensor x = pixelRow({5, 5, 5, -kInf, -kInf, kNaN, kNaN});
  const Tensor expected = pixelRow({1, 1, 1, 1, 1, 0, 0});
  EXPECT_SAME(grad([](const Tensor& t) { return maxPool(t, {1, 2}, 1, 0); })(x), expected);
  const auto inDepth = [](const Tensor& t) { return maxPool3d(t, {1, 1, 2}, 1, 0); };
  EXPECT_SAME(grad(inDepth)(x), expected);

  const auto dilate = [](const Tensor& t, const Tensor& f) { return dilation2d(t, f, 1, 0); };
  const auto [dx, dFilter] = grads(dilate)(pixelRow({5, 5, 5}), zeros({1, 2, 1}));
  EXPECT_SAME(dx, pixelRow({1, 1, 0}));
  EXPECT_SAME(dFilter, tensor({{{2}, {0}}}));
}

using PoolingOnTargets = OnEveryDevice;

// Small whole numbers make many ties, and every sum exact. Large images are cut into bands.
TEST_P(PoolingOnTargets, TheGradientGoesToTheFirstMaximumOfEachWindow) {
  struct Windows {
    int64_t side, channels, size, stride, dilation, pad;
  };
  Random random(1);
  setNumThreads(3);
  for (const Windows w : {Windows{91, 3, 2, 2, 1, 0},
                          {50, 8, 3, 2, 1, 1},
                          {33, 17, 3, 1, 2, 3},
                          {30, 28, 2, 3, 1, 4},
                          {19, 65, 4, 1, 1, 2},
                          {7, 2, 5, 1, 1, 2}}) {
    const Ref x = random.array({2, w.side, w.side, w.channels}, DType::int32);
    const auto pooled = [&](const Tensor& t) {
      return pool(t, w.size, PoolingType::max, w.pad, {w.dilation, w.stride});
    };
    const Tensor input = cast(x.toTensor(), DType::float32);
    const Ref dy = random.array(pooled(input).shape(), DType::int32);
    const int64_t outputs = dy.shape[1];
    std::vector<float> expected(x.values.size());
    for (int64_t i = 0; i < std::ssize(dy.values); ++i) {
      const int64_t pixel = i / w.channels;
      int64_t best = -1;
      for (int64_t tap = 0; tap < w.size * w.size; ++tap) {
        const int64_t row =
            pixel / outputs % outputs * w.stride + tap / w.size * w.dilation - w.pad;
        const int64_t column = pixel % outputs * w.stride + tap % w.size * w.dilation - w.pad;
        if (std::min(row, column) < 0 || std::max(row, column) >= w.side) continue;
        const int64_t image = pixel / (outputs * outputs);
        const int64_t at = ((image * w.side + row) * w.side + column) * w.channels + i % w.channels;
        if (best < 0 || x.values[at] > x.values[best]) best = at;
      }
      if (best >= 0) expected[best] += static_cast<float>(dy.values[i]);
    }
    EXPECT_SAME(grad(pooled)(input, cast(dy.toTensor(), DType::float32)), tensor(expected, x.shape))
        << w.channels << " channels";
  }
}

WEFT_TEST_ON(PoolingOnTargets, cpuTargets());

TEST(Pooling, AWindowInThePaddingPassesOnNoGradient) {
  const Tensor x = pixelRow({1, 2});
  const Tensor dy = pixelRow({kNaN, 3, 4, kNaN});
  const Padding pad{{0, 0}, {1, 1}};
  for (const PoolingType type : {PoolingType::avg, PoolingType::max}) {
    const auto backward = [&](const Tensor& seed) {
      return grad([&](const Tensor& t) { return pool(t, 1, type, pad); })(x, seed);
    };
    EXPECT_SAME(backward(dy), pixelRow({3, 4}));
    EXPECT_SAME(grad(backward)(dy), pixelRow({0, 1, 1, 0}));
  }
}

TEST(Pooling, GradientKernelsTellAMissingRoundingModeFromTheShapes) {
  const Tensor x = pixelRow({1, 2, 3});
  const Tensor dy = pixelRow({10, 20});
  const Attrs attrs{{"filterSize", {1, 2}}, {"strides", 2}, {"pad", 0}};
  EXPECT_SAME(runKernel("MaxPoolGrad", {dy, x, dy}, attrs)[0], pixelRow({0, 10, 20}));
  EXPECT_SAME(runKernel("AvgPoolGrad", {dy, x}, attrs)[0], pixelRow({5, 5, 20}));
  EXPECT_REFUSED(runKernel("AvgPoolGrad", {x, x}, attrs), "dy", "[1,1,1,1]", "[1,1,3,1]");
}

TEST(Pooling, TheGradientKernelLeavesOutPaddingHoweverItIsGiven) {
  const Tensor x = pixelRow({1, 2});
  const auto backward = [&](const Attr& pad) {
    return [&x, pad](const Tensor& dy) {
      return runKernel("AvgPoolGrad", {dy, x}, {{"filterSize", {1, 2}}, pad})[0];
    };
  };
  const Tensor dy = pixelRow({2, 4});
  EXPECT_SAME(backward({"pad", "same"})(dy), pixelRow({1, 5}));
  EXPECT_SAME(backward({"pad", {0, 0, 0, 1}})(dy), pixelRow({1, 5}));
  EXPECT_SAME(grad(backward({"pad", {0, 0, 0, 1}}))(dy), pixelRow({1, 1}));
}

TEST(Pooling, TheMeanOfALargeWindowIsAccurate) {
  EXPECT_SAME(avgPool(fill({400, 400, 1}, 0.1), 400, 1, "valid"), fill({1, 1, 1}, 0.1));
}

TEST(Pooling, AnEmptyTensorWithHugeAxesCostsNothing) {
  const Tensor x = zeros({1 << 20, 1 << 20, 0});
  for (const PoolingType type : {PoolingType::avg, PoolingType::max}) {
    EXPECT_EQ(grad([&](const Tensor& t) { return pool(t, 3, type, "same"); })(x).shape(),
              x.shape());
  }
}

}  // namespace
}  // namespace weft::test

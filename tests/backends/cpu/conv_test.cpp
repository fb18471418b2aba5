// Random geometries against a plain loop, for a convolution and both its gradients. Small whole
// numbers sum exactly.
#include <random>

#include "support.h"

namespace weft::test {
namespace {

using Convolutions = OnEveryDevice;

/// A convolution on three spatial axes. It is depthwise, or of an image, only if the first is
/// trivial.
struct ConvSample {
  Shape x;
  Shape filter;
  Spatial strides = {1, 1, 1};
  Spatial dilations = {1, 1, 1};
  Padding::Pairs pad = {{0, 0}, {0, 0}, {0, 0}};
  bool isDepthwise = false;
  bool isImage = false;
  DType dtype = DType::float32;

  Tensor run(const Tensor& input, const Tensor& weights) const {
    if (!isDepthwise && !isImage)
      return conv3d(input, weights, strides, pad, {.dilations = dilations});
    const Tensor image = squeeze(input, 1);
    const Spatial steps{strides[1], strides[2]};
    const ConvOptions options{.dilations = {dilations[1], dilations[2]}};
    const Tensor y =
        isDepthwise ? depthwiseConv2d(image, squeeze(weights, 0), steps, {pad[1], pad[2]}, options)
                    : conv2d(image, squeeze(weights, 0), steps, {pad[1], pad[2]}, options);
    return expandDims(y, 1);
  }

  Shape output() const {
    Shape y{x[0]};
    for (int i = 0; i < 3; ++i) {
      const int64_t travel = x[i + 1] + pad[i][0] + pad[i][1] - (filter[i] - 1) * dilations[i] - 1;
      y.append(travel < 0 ? 0 : travel / strides[i] + 1);
    }
    y.append(filter[4] * (isDepthwise ? x[4] : 1));
    return y;
  }

  /// The pixel of x that a tap reads for a pixel of y, or -1 in the padding.
  int64_t source(const Shape& y, int64_t pixel, int64_t tap) const {
    int64_t found = pixel / y.elements(1, 4);
    for (int i = 0; i < 3; ++i) {
      const int64_t at = pixel / y.elements(i + 2, 4) % y[i + 1] * strides[i] - pad[i][0] +
                         tap / filter.elements(i + 1, 3) % filter[i] * dilations[i];
      if (at < 0 || at >= x[i + 1]) return -1;
      found = found * x[i + 1] + at;
    }
    return found;
  }
};

/// y, and the gradients for x and the filter.
Tensors convolveByLoops(const ConvSample& sample, const Tensor& x, const Tensor& filter,
                        const Tensor& dy) {
  const std::vector<double> xs = x.toVector<double>();
  const std::vector<double> weights = filter.toVector<double>();
  const std::vector<double> dys = dy.toVector<double>();
  std::vector<double> y(dy.size());
  std::vector<double> dx(x.size());
  std::vector<double> dFilter(filter.size());
  const int64_t ins = sample.filter[3];
  const int64_t outs = sample.filter[4];
  for (int64_t pixel = 0; pixel < dy.shape().elements(0, 4); ++pixel) {
    for (int64_t tap = 0; tap < sample.filter.elements(0, 3); ++tap) {
      const int64_t source = sample.source(dy.shape(), pixel, tap);
      for (int64_t pair = 0; source >= 0 && pair < ins * outs; ++pair) {
        const int64_t group = pair % outs * (sample.x[4] / ins) / outs;
        const int64_t inX = source * sample.x[4] + group * ins + pair / outs;
        const int64_t inFilter = tap * ins * outs + pair;
        const int64_t inY =
            sample.isDepthwise ? pixel * ins * outs + pair : pixel * outs + pair % outs;
        y[inY] += xs[inX] * weights[inFilter];
        dx[inX] += dys[inY] * weights[inFilter];
        dFilter[inFilter] += xs[inX] * dys[inY];
      }
    }
  }
  return {tensor(y, dy.shape(), sample.dtype), tensor(dx, x.shape(), sample.dtype),
          tensor(dFilter, filter.shape(), sample.dtype)};
}

/// With `spoils`, the first element of each operand is infinite.
void expectRightConvolution(const ConvSample& sample, bool spoils = false) {
  SCOPED_TRACE(toString(sample.x) + toString(sample.filter) + toString(sample.strides) +
               toString(sample.dilations) + testing::PrintToString(sample.pad));
  const auto whole = [&](const Shape& shape, uint64_t seed) {
    std::vector<double> values = randomUniform(shape, -3, 4, DType::int32, seed).toVector<double>();
    // Products of these need over 30 bits.
    for (double& value : values) value *= sample.dtype == DType::float64 ? 65537 : 1;
    if (spoils && !values.empty()) values[0] = kInf;
    return tensor(values, shape, sample.dtype);
  };
  const Tensors inputs{whole(sample.x, 1), whole(sample.filter, 2)};
  const Tensor dy = whole(sample.output(), 3);
  const Tensors expected = convolveByLoops(sample, inputs[0], inputs[1], dy);
  const auto actual =
      valueAndGrads([&](const Tensors& x) { return sample.run(x[0], x[1]); })(inputs, dy);
  EXPECT_SAME(actual.value, expected[0]);
  EXPECT_SAME(actual.grads[0], expected[1]);
  EXPECT_SAME(actual.grads[1], expected[2]);
}

TEST_P(Convolutions, AreRightForAnyWindow) {
  std::mt19937_64 engine(GetParam().target);
  const auto upTo = [&](int64_t most) { return 1 + static_cast<int64_t>(engine() % most); };
  for (int round = 0; round < 200; ++round) {
    const int64_t channels = upTo(round % 2 == 0 ? 3 : 7);
    const int64_t groups = round % 3 != 0 && round % 5 < 2 ? 1 + upTo(2) : 1;
    ConvSample sample{.x = {upTo(2), 1, 1, 1, groups * channels},
                      .filter = {1, 1, 1, channels, groups * upTo(round % 11 == 0 ? 19 : 2)},
                      .isDepthwise = round % 3 == 0,
                      .isImage = round % 6 == 5 || round % 12 == 2,
                      .dtype = round % 7 == 0 ? DType::float64 : DType::float32};
    for (int i = round % 3 == 1 ? 0 : 1; i < 3; ++i) {
      sample.x[i + 1] = upTo(3 + 3 * i);
      sample.filter[i] = upTo(2 + i);
      sample.strides[i] = upTo(2 + i);
      sample.dilations[i] = upTo(2 + i);
      sample.pad[i] = {upTo(2 + 2 * i) - 1, upTo(2 + 2 * i) - 1};
    }
    expectRightConvolution(sample, round % 4 == 0);
  }
}

TEST_P(Convolutions, AreRightAcrossTilesBlocksAndChunks) {
  setNumThreads(kHasThreads ? 3 : 1);
  const Padding::Pairs pad{{0, 0}, {1, 1}, {1, 1}};
  expectRightConvolution({.x = {1, 1, 3, 3, 33}, .filter = {1, 3, 3, 33, 17}, .pad = pad});
  expectRightConvolution({.x = {1, 1, 3, 4, 2}, .filter = {1, 3, 3, 2, 67}, .pad = pad});
  expectRightConvolution({.x = {1, 1, 3, 4, 66}, .filter = {1, 1, 2, 66, 2}, .strides = {1, 2, 2}});
  expectRightConvolution(
      {.x = {1, 1, 2, 3, 1}, .filter = {1, 1, 1, 1, 4100}, .strides = {1, 2, 2}});
  expectRightConvolution({.x = {2, 1, 46, 47, 1}, .filter = {1, 1, 2, 1, 2}});
  for (const int64_t channels : {8, 19, 45}) {
    expectRightConvolution({.x = {1, 1, 4, 6, channels},
                            .filter = {1, 3, 3, channels, 1},
                            .pad = pad,
                            .isDepthwise = true});
  }
}

TEST_P(Convolutions, AreRightInGroupsAndInFloat64) {
  setNumThreads(kHasThreads ? 3 : 1);
  const Padding::Pairs pad{{0, 0}, {1, 1}, {1, 1}};
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const auto& [groups, ins, outs] : {std::array<int64_t, 3>{8, 4, 4},
                                            {2, 30, 17},
                                            {2, 3, 70},
                                            {3, 40, 1},
                                            {3, 1, 40},
                                            {19, 1, 1},
                                            {1, 33, 9}}) {
      expectRightConvolution({.x = {1, 1, 4, 5, groups * ins},
                              .filter = {1, 3, 3, ins, groups * outs},
                              .pad = pad,
                              .isImage = true,
                              .dtype = dtype},
                             groups == 8);
    }
    expectRightConvolution({.x = {2, 1, 46, 47, 2}, .filter = {1, 1, 1, 1, 4}, .dtype = dtype});
  }
}

TEST_P(Convolutions, GiveATinyImageTheBitsThatItHasInALargeBatch) {
  const auto noise = [](const Shape& shape) {
    return randomNormal(shape, 0, 1, DType::float32, 1);
  };
  for (const Shape& shape : {Shape{3, 3, 1, 4}, {2, 3, 3, 9}, {1, 1, 6, 17}}) {
    const Tensor x = noise({40, 4, 5, shape[2]});
    const Tensor filter = noise(shape);
    const fused::ConvOptions options{.bias = noise({shape[3]}), .activation = "elu"};
    EXPECT_SAME(fused::conv2d(slice(x, 0, 1), filter, 1, "same", options),
                slice(fused::conv2d(x, filter, 1, "same", options), 0, 1));
  }
}

TEST_P(Convolutions, AreRightAlongDepthwiseStrips) {
  std::mt19937_64 engine(GetParam().target);
  const auto upTo = [&](int64_t most) { return 1 + static_cast<int64_t>(engine() % most); };
  for (int round = 0; round < 36; ++round) {
    const int64_t width = 3 + round % 3 * 2;
    const int64_t stride = 1 + round / 3 % 2;
    const int64_t channels = upTo(round % 4 == 0 ? 20 : 5);
    expectRightConvolution(
        {.x = {upTo(2), 1, upTo(3), upTo(round < 12 ? 44 : 20), channels},
         .filter = {1, upTo(2), width, channels, 1},
         .strides = {1, stride, stride},
         .dilations = {1, upTo(2), stride == 1 ? upTo(2) : 1},
         .pad = {{0, 0}, {upTo(3) - 1, upTo(2) - 1}, {upTo(width + 1) - 1, upTo(width + 1) - 1}},
         .isDepthwise = true},
        round % 5 == 0);
  }
  setNumThreads(kHasThreads ? 3 : 1);
  expectRightConvolution({.x = {2, 1, 12, 30, 2}, .filter = {1, 1, 3, 2, 1}, .isDepthwise = true});
}

TEST_P(Convolutions, AreRightWithFewOutputChannels) {
  for (const int64_t outs : {1, 2, 3, 4}) {
    expectRightConvolution({.x = {1, 1, 2, 3, 67}, .filter = {1, 2, 1, 67, outs}}, outs == 2);
    expectRightConvolution({.x = {1, 1, 4, 3, outs}, .filter = {1, 2, 2, outs, 65}}, outs == 3);
  }
}

/// Winograd's method takes images only, so a third spatial axis keeps a convolution from it.
TEST_P(Convolutions, AreTheSameByWinogradsMethod) {
  setNumThreads(kHasThreads ? 3 : 1);
  struct Case {
    Shape x;
    int64_t outs;
    int64_t dilation;
    int64_t pad;
    double first = 1;
  };
  for (const Case& each : {Case{{1, 9, 7, 19}, 21, 1, 1},
                           {{2, 10, 9, 17}, 16, 1, 0},
                           {{1, 11, 10, 16}, 18, 2, 2},
                           {{1, 8, 8, 18}, 70, 1, 1},
                           {{1, 8, 8, 20}, 20, 1, 1, kInf}}) {
    SCOPED_TRACE(toString(each.x));
    const auto whole = [](const Shape& shape, uint64_t seed) {
      return randomUniform(shape, -3, 4, DType::int32, seed).cast(DType::float32);
    };
    std::vector<float> values = whole(each.x, 1).toVector<float>();
    values[0] = static_cast<float>(each.first);
    const Tensor x = tensor(values, each.x);
    const Tensor filter = whole({3, 3, each.x[3], each.outs}, 2);
    const Tensor bias = whole({each.outs}, 3);
    const auto asImage = [&](const Tensor& input) {
      return conv2d(input, filter, 1, each.pad, {.dilations = each.dilation});
    };
    const auto asVolume = [&](const Tensor& input) {
      const Padding::Pairs pad{{0, 0}, {each.pad, each.pad}, {each.pad, each.pad}};
      return squeeze(conv3d(expandDims(input, 1), expandDims(filter, 0), 1, pad,
                            {.dilations = {1, each.dilation, each.dilation}}),
                     1);
    };
    const Tensor y = asVolume(x);
    EXPECT_SAME(
        fused::conv2d(
            x, filter, 1, each.pad,
            {.dilations = each.dilation, .bias = bias, .activation = fused::Activation::relu}),
        relu(y + bias));
    const Tensor dy = whole(y.shape(), 4);
    const auto actual = valueAndGrad(asImage)(x, dy);
    EXPECT_SAME(actual.value, y);
    EXPECT_SAME(actual.grad, grad(asVolume)(x, dy));
  }
}

WEFT_TEST_ON(Convolutions, cpuTargets());

TEST(Conv, GivesTheBiasWhereThereIsNothingToSum) {
  const fused::ConvOptions options{.bias = tensor({-1, 2}), .activation = fused::Activation::relu};
  EXPECT_SAME(fused::conv2d(ones({1, 1, 0}), ones({1, 1, 0, 2}), 1, 0, options),
              tensor({{{0, 2}}}));
  EXPECT_SAME(fused::conv2d(ones({1, 1, 1}), ones({1, 1, 1, 2}), 1, {{0, 0}, {1, 0}}, options),
              tensor({{{0, 2}, {0, 3}}}));
}

TEST(Conv, SpendsNoTimeOnHugeStepsOrEmptyAxes) {
  constexpr int64_t kHuge = std::numeric_limits<int32_t>::max();
  const auto sparse = [&](const Tensor& x, const Tensor& filter) {
    return conv2d(x, filter, kHuge, kHuge, {.dilations = kHuge});
  };
  const auto [dx, dFilter] = grads(sparse)(ones({1, 1, 1}), ones({2, 2, 1, 1}));
  EXPECT_SAME(dx, fill({1, 1, 1}, 4));
  EXPECT_SAME(dFilter, ones({2, 2, 1, 1}));
  EXPECT_SAME(conv2d(zeros({1, kHuge, 0}), zeros({1, kHuge, 0, 1}), 1, 0), zeros({1, 1, 1}));
  EXPECT_EQ(conv2d(zeros({0, kHuge, 9, 1}), ones({1, 1, 1, 1}), 1, 0).size(), 0);
}

TEST(Conv, KeepsTheFilterGradientAccurate) {
  const auto run = [](const Tensor& filter) {
    return conv2d(fill({400, 500, 1}, 0.1), filter, 1, 0);
  };
  EXPECT_NEAR(grad(run)(ones({1, 1, 1, 1})).item<double>() / 200000, 0.1, 3e-7);
}

TEST(Conv, GivesTheSameBitsOnAnyThreadsAndWithKeptWeights) {
  const Tensor x = randomNormal({1, 14, 13, 24}, 0, 1, DType::float32, 1);
  for (const Shape& shape : {Shape{3, 3, 24, 24}, {1, 1, 24, 70}, {2, 2, 24, 3}}) {
    const Tensor filter = randomNormal(shape, 0, 1, DType::float32, 2);
    const Tensor first = conv2d(x, filter, 1, "same");
    const int before = numThreads();
    for (const int threads : {1, kHasThreads ? 3 : 1, before}) {
      setNumThreads(threads);
      EXPECT_SAME(conv2d(x, filter, 1, "same"), first);
    }
  }
}

TEST(Conv, IgnoresThePixelsUnderAMaskedTap) {
  const Tensor x = pow(10, randomUniform({1, 16, 16, 24}, -3, 9, DType::float32, 1));
  const Tensor identity = pad(reshape(eye(24), {1, 1, 24, 24}), {{1, 1}, {1, 1}, {0, 0}, {0, 0}});
  EXPECT_SAME(conv2d(x, identity, 1, "same"), x);
}

TEST(Conv, AppliesCurvesInTheKernelWithTheBitsOfTheOps) {
  const auto noise = [](const Shape& shape) {
    return randomNormal(shape, 0, 0.5, DType::float32, 1);
  };
  const Tensor x = noise({1, 49, 50, 20});
  for (const Shape& shape : {Shape{3, 3, 20, 20}, {1, 1, 20, 37}, {2, 2, 20, 2}, {3, 3, 20, 1}}) {
    const bool isDepthwise = shape[3] == 1;
    const Tensor filter = noise(shape);
    const Tensor bias = noise({shape[isDepthwise ? 2 : 3]});
    const auto run = [&](fused::Activation activation) {
      return (isDepthwise ? fused::depthwiseConv2d : fused::conv2d)(
          x, filter, 1, "same", {.bias = bias, .activation = activation});
    };
    EXPECT_SAME(run(fused::Activation::elu), elu(run(fused::Activation::linear)));
    EXPECT_SAME(run(fused::Activation::sigmoid), sigmoid(run(fused::Activation::linear)));
    EXPECT_EQ(kernelsOf([&] { return run(fused::Activation::sigmoid); }).size(), 1);
  }
}

TEST(Conv, TakesInTheOpsThatFollowItUnlessItsResultIsHeld) {
  const Tensor x = round(randomNormal({1, 40, 40, 8}, 0, 2, DType::float32, 1));
  const Tensor filter = round(randomNormal({1, 1, 8, 8}, 0, 2, DType::float32, 2));
  const Tensor row = range(0, 8);
  eval(x, filter, row);
  const auto convolved = [&] { return conv2d(x, filter, 1, "same"); };
  const auto after = [&](const Tensor& y) { return abs(y + row) * y - x; };
  EXPECT_EQ(kernelsOf([&] { return after(convolved()); }).size(), 1);

  // Neither the sums nor a value that follows from them is computed twice.
  Tensor held;
  EXPECT_EQ(kernelsOf([&] { return after(held = convolved()); }).size(), 2);
  const Tensor fused = after(convolved());
  EXPECT_SAME(fused, after(held));
  EXPECT_EQ(kernelsOf([&] { return abs(held = convolved() + 1); }).size(), 2);
  EXPECT_EQ(kernelsOf([&] { return held; }).size(), 1);
}

TEST(Conv, AppliesBiasAndActivationInOneKernel) {
  const Tensor x = ones({8, 8, 8});
  const Tensor filter = ones({1, 1, 8, 8});
  const fused::ConvOptions options{.bias = ones({8}), .activation = fused::Activation::relu6};
  eval(x, filter, options.bias);
  EXPECT_EQ(kernelsOf([&] { return fused::conv2d(x, filter, 1, 0, options); }),
            std::vector<std::string>{"Convolution"});
}

}  // namespace
}  // namespace weft::test

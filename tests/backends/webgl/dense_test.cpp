// Matrix products and convolutions on the device, against the CPU's, which other tests hold to
// plain loops. Small whole numbers sum exactly, in any order.
#include <random>

#include "backends/webgl/device.h"
#include "backends/webgl/kernels/shared_tiles.h"
#include "support.h"

namespace weft::test {
namespace {

class WebGlDense : public Engine {
 protected:
  void SetUp() override { setBackend("webgl"); }

  int64_t draw(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }

  /// With `spoils`, one element is infinite and another NaN.
  Tensor whole(const Shape& shape, bool spoils = false) {
    std::vector<float> values(shape.elements());
    for (float& value : values) value = static_cast<float>(draw(-3, 3));
    if (spoils && !values.empty()) {
      values.front() = kInf;
      values[draw(0, std::ssize(values) - 1)] = kNaN;
    }
    return tensor(values, shape);
  }

  static void expectAsOnCpu(std::string_view kernel, const Tensors& inputs, const Attrs& attrs) {
    std::string trace(kernel);
    for (const Tensor& input : inputs) trace += toString(input.shape());
    for (const Attr& attr : attrs) trace += " " + attr.name + testing::PrintToString(attr.value);
    SCOPED_TRACE(trace);
    setBackend("cpu");
    const Tensor expected = runKernel(kernel, inputs, attrs)[0];
    setBackend("webgl");
    const auto run = profile([&] { return runKernel(kernel, inputs, attrs)[0]; });
    ASSERT_EQ(run.kernels.size(), 1);
    EXPECT_EQ(run.kernels[0].backend, "webgl");
    EXPECT_SAME(run.result, expected);
  }

  void expectProduct(Shape a, Shape b, bool transposeA, bool transposeB, bool spoils = false) {
    if (transposeA) std::swap(a[a.rank() - 2], a[a.rank() - 1]);
    if (transposeB) std::swap(b[b.rank() - 2], b[b.rank() - 1]);
    expectAsOnCpu("BatchMatMul", {whole(a, spoils), whole(b, spoils)},
                  {{"transposeA", transposeA}, {"transposeB", transposeB}});
  }

  /// A convolution and both its gradients. A filter that ends in 0 stands for a depthwise one.
  void expectConvolutions(const Shape& xShape, Shape filterShape, Attrs attrs, bool spoils = true) {
    const bool isDepthwise = filterShape[filterShape.rank() - 1] == 0;
    if (isDepthwise) filterShape[filterShape.rank() - 1] = 1;
    attrs.add({"depthwise", isDepthwise});
    attrs.add({"inputShape", xShape});
    attrs.add({"filterShape", filterShape});
    const Tensor x = whole(xShape, spoils);
    const Tensor filter = whole(filterShape, spoils);
    const Tensor dy = whole(runKernel("Convolution", {x, filter}, attrs)[0].shape(), spoils);
    expectAsOnCpu("Convolution", {x, filter}, attrs);
    expectAsOnCpu("ConvolutionInputGrad", {dy, filter}, attrs);
    expectAsOnCpu("ConvolutionFilterGrad", {x, dy}, attrs);
  }

 private:
  std::mt19937 random_{7};
};

void expectProductAsAPlainLoop() {
  constexpr int64_t kRows = 131;
  constexpr int64_t kDepth = 1501;
  constexpr int64_t kColumns = 35;
  const Tensor a = randomNormal({kRows, kDepth}, 0, 1, DType::float32, 1);
  const Tensor b = randomNormal({kDepth, kColumns}, 0, 1, DType::float32, 2);
  const std::vector<double> actual = matMul(a, b).toVector<double>();
  const float* left = a.data<float>().data();
  const float* right = b.data<float>().data();
  for (int64_t i = 0; i < kRows * kColumns; i += 7) {
    double sum = 0;
    double magnitudes = 0;
    for (int64_t k = 0; k < kDepth; ++k) {
      const double term =
          double{left[i / kColumns * kDepth + k]} * right[k * kColumns + i % kColumns];
      sum += term;
      magnitudes += std::abs(term);
    }
    ASSERT_NEAR(actual[i], sum, 2e-7 * magnitudes) << i;
  }
}

TEST_F(WebGlDense, MultipliesMatricesAsAPlainLoopDoes) { expectProductAsAPlainLoop(); }

TEST_F(WebGlDense, MultipliesMatricesOfAnyShape) {
  for (int i = 0; i < 60; ++i) {
    const int64_t depth = draw(0, 13);
    const int64_t most = i % 15 == 0 ? 130 : 9;
    expectProduct({draw(0, most), depth}, {depth, draw(0, most)}, i % 4 > 1, i % 2 == 1, true);
  }
  expectProduct({150, 70}, {70, 67}, false, false);
  expectProduct({150, 70}, {70, 67}, true, true);
}

TEST_F(WebGlDense, BroadcastsBatchesOfMatrices) {
  for (int i = 0; i < 32; ++i) {
    expectProduct({i % 2 == 0 ? 1 : 3, i / 2 % 2 == 0 ? 1 : 2, 5, 6},
                  {i / 4 % 2 == 0 ? 1 : 3, i / 8 % 2 == 0 ? 1 : 2, 6, 7}, i % 3 == 0, i >= 16);
  }
  expectProduct({9, 37, 40}, {9, 40, 30}, false, false);
  expectProduct({0, 3, 4}, {4, 5}, false, false);
}

TEST_F(WebGlDense, WrapsProductsOfIntegers) {
  for (const int64_t depth : {5, 1100}) {
    const auto huge = [&](const Shape& shape) {
      return tensor(randomUniformInt(shape, -2e9, 2e9, depth).toVector<int32_t>(), shape);
    };
    expectAsOnCpu("BatchMatMul", {huge({70, depth}), huge({depth, 30})}, {});
  }
}

TEST_F(WebGlDense, ConvolvesWithAnyWindow) {
  for (int i = 0; i < 36; ++i) {
    Shape x{draw(1, 2)};
    Shape filter;
    Shape strides;
    Shape dilations;
    Shape pad;
    for (int axis = 0; axis <= i % 3; ++axis) {
      x.append(draw(1, 9));
      filter.append(draw(1, 3));
      strides.append(i % 4 == 0 ? 1 : draw(2, 4));
      dilations.append(draw(1, 2));
      pad.append(draw(0, 3));
      pad.append(draw(0, 3));
    }
    x.append(draw(3, 9));
    filter.append(x[x.rank() - 1]);
    filter.append(i % 5 < 2 ? 0 : draw(4, 9));
    expectConvolutions(x, filter, {{"strides", strides}, {"dilations", dilations}, {"pad", pad}});
  }
}

TEST_F(WebGlDense, ConvolvesImagesThatFillTheLargestTiles) {
  const auto same = [](int stride) { return Attrs{{"pad", "same"}, {"strides", stride}}; };
  expectConvolutions({2, 29, 31, 1}, {3, 3, 1, 2}, same(1));
  expectConvolutions({1, 45, 47, 3}, {3, 3, 3, 16}, same(2));
  expectConvolutions({1, 23, 31, 23}, {3, 3, 23, 22}, same(2));
  expectConvolutions({2, 15, 15, 30}, {1, 1, 30, 24}, same(1));
  expectConvolutions({1, 15, 15, 38}, {3, 3, 38, 0}, same(1));
  expectConvolutions({1, 29, 30, 40}, {5, 5, 40, 0}, same(2));
  expectConvolutions({1, 15, 15, 40}, {3, 3, 40, 0}, {{"pad", "same"}, {"dilations", 2}});
}

TEST_F(WebGlDense, ConvolvesInGroups) {
  const auto same = [](int stride) { return Attrs{{"pad", "same"}, {"strides", stride}}; };
  expectConvolutions({2, 9, 11, 16}, {3, 3, 4, 16}, same(1));
  expectConvolutions({1, 23, 31, 15}, {3, 2, 5, 21}, same(2));
  expectConvolutions({2, 15, 15, 18}, {1, 1, 9, 2}, same(1));
  expectConvolutions({1, 2, 3}, {2, 1, 6}, same(3));
  expectConvolutions({1, 5, 5, 6}, {3, 3, 1, 6}, same(1));
  for (const int64_t depth : {3, 600}) {
    expectAsOnCpu("Convolution",
                  {whole({1, 9, 3 * depth}), whole({2, depth, 15}), whole({15}), whole({15})},
                  same(1));
  }
}

TEST_F(WebGlDense, ConvolvesEmptyTensors) {
  expectConvolutions({0, 3, 3, 4}, {2, 2, 4, 4}, {{"pad", 1}});
  expectConvolutions({1, 3, 3, 0}, {2, 2, 0, 3}, {{"pad", 1}});
  expectConvolutions({1, 0, 3, 4}, {2, 2, 4, 0}, {{"pad", 1}});
  expectConvolutions({1, 2, 2, 4}, {3, 3, 4, 4}, {{"pad", 0}});
}

TEST_F(WebGlDense, TakesHugeStepsOrSaysThatItCannot) {
  constexpr int64_t kHuge = 1'000'000'000;
  expectConvolutions({1, 3, 4}, {2, 4, 4},
                     {{"pad", kHuge}, {"strides", kHuge}, {"dilations", kHuge}});
  EXPECT_REFUSED(conv1d(ones({3, 4}), ones({2, 4, 4}), 2 * kHuge, 2 * kHuge), "too long");
}

TEST_F(WebGlDense, AppliesTheEpilogueOnceAndPassesOnNaN) {
  const Tensor absent = zeros({0});
  const Attrs clamps{{"pad", 1}, {"low", -4}, {"high", 6}};
  for (const int64_t depth : {0, 5, 1100}) {
    const Tensors factors{whole({40, depth}, true), whole({depth, 30})};
    expectAsOnCpu("MatMulWithEpilogue", {factors[0], factors[1], whole({30}), whole({30})}, {});
    expectAsOnCpu("MatMulWithEpilogue", {factors[0], factors[1], absent, absent}, clamps);
  }
  const Tensor x = whole({1, 15, 15, 38}, true);
  expectAsOnCpu("Convolution", {x, whole({3, 3, 38, 22}), whole({22}), absent}, clamps);
  expectAsOnCpu("Convolution", {x, whole({3, 3, 38, 1}), whole({38}), whole({38})},
                {{"pad", 1}, {"depthwise", true}});
}

TEST_F(WebGlDense, GivesTheBitsOfTheSeparateOps) {
  const Tensor a = randomNormal({20, 12}, 0, 1, DType::float32, 1);
  const Tensor b = concat({randomNormal({12, 7}, 0, 1, DType::float32, 2), fill({12, 1}, kNaN)}, 1);
  const Tensor bias = randomNormal({8}, 0, 1, DType::float32, 3);
  EXPECT_SAME(fused::matMul(a, b, {.bias = bias, .activation = fused::Activation::elu}),
              elu(matMul(a, b) + bias));
}

TEST_F(WebGlDense, KeepsLongSumsAccurate) {
  // Equal terms round the same way each time, the worst case. These are also more than llvmpipe
  // would take in one loop.
  constexpr int64_t kTerms = 300'000;
  const auto meanOf = [](const Tensor& sum) { return sum.item<double>() / kTerms; };
  const Tensor tenths = fill({1, kTerms, 1}, 0.1);
  EXPECT_NEAR(meanOf(matMul(tenths, ones({kTerms, 1}), true)), 0.1, 3e-7);
  EXPECT_NEAR(meanOf(conv1d(tenths, ones({kTerms, 1, 1}), 1, 0)), 0.1, 3e-7);
  const auto scaled = [&](const Tensor& filter) { return conv1d(tenths, filter, 1, 0); };
  EXPECT_NEAR(meanOf(grad(scaled)(ones({1, 1, 1}))), 0.1, 3e-7);
}

TEST_F(WebGlDense, SumsInSeveralLaunchesWhereTheChunksWouldTakeMuchMemory) {
  // Each of the two chunks has 2^20 texels of results. Every window covers the one input.
  constexpr int64_t kTaps = 257;
  constexpr int64_t kChannels = 4 * 4081;
  const Tensor filter = whole({1, kTaps, kChannels, 1});
  const Tensor bias = whole({kChannels});
  const Tensor y = fused::depthwiseConv2d(ones({1, 1, kChannels}), filter, 1,
                                          {{0, 0}, {kTaps - 1, kTaps - 1}}, {.bias = bias});
  EXPECT_SAME(max(abs(y - reverse(squeeze(filter, 3), 1) - bias)), 0);
}

TEST_F(WebGlDense, CompilesFewProgramsForManyLayers) {
  const int64_t before = webgl::Device::instance().programsCompiled();
  for (int i = 0; i < 40; ++i) {
    const int64_t channels = 4 * draw(2, 12);
    const Tensor x = whole({draw(3, 20), draw(3, 20), channels});
    eval(separableConv2d(x, whole({3, 3, channels, 1}), whole({1, 1, channels, 4 * draw(2, 12)}), 1,
                         "same"));
  }
  EXPECT_LE(webgl::Device::instance().programsCompiled() - before, 8);
}

/// The tiles that only a GPU is given: 64 places by 64 channels, and 16 terms at a time.
class WebGlSharedTiles : public WebGlDense {
 protected:
  void SetUp() override {
    WebGlDense::SetUp();
    if (!webgl::Device::instance().usesCompute()) GTEST_SKIP() << "They need compute shaders";
    webgl::shareTilesAlways(true);
  }

  void TearDown() override {
    webgl::shareTilesAlways(false);
    WebGlDense::TearDown();
  }
};

TEST_F(WebGlSharedTiles, AreChosenByDeviceAndSize) {
  EXPECT_TRUE(webgl::suitsSharedTiles(1, 1, 1));
  webgl::shareTilesAlways(false);
  EXPECT_EQ(webgl::suitsSharedTiles(197, 192, 48), !webgl::Device::instance().isSoftware());
  EXPECT_FALSE(webgl::suitsSharedTiles(1, 4096, 1024));
  EXPECT_FALSE(webgl::suitsSharedTiles(4096, 16, 1024));
}

TEST_F(WebGlSharedTiles, MultiplyBelowAtAndAboveTheTile) {
  int turn = 0;
  for (const int64_t rows : {1, 63, 64, 65, 130}) {
    for (const int64_t columns : {1, 60, 63, 64, 65, 132}) {
      for (const int64_t depth : {0, 3, 12, 15, 16, 17, 36}) {
        expectProduct({rows, depth}, {depth, columns}, turn % 5 == 0, turn % 2 == 0, turn % 3 > 0);
        ++turn;
      }
    }
  }
  for (const int64_t depth : {1024, 1025, 2100})
    expectProduct({5, depth}, {depth, 7}, false, false);
  expectProduct({3, 1, 65, 20}, {1, 2, 20, 66}, false, true);
  expectProduct({3, 30, 20}, {20, 8}, false, false);
  const auto huge = [](const Shape& shape) {
    return tensor(randomUniformInt(shape, -2e9, 2e9, 1).toVector<int32_t>(), shape);
  };
  expectAsOnCpu("BatchMatMul", {huge({70, 19}), huge({19, 30})}, {});
}

TEST_F(WebGlSharedTiles, ConvolveBelowAtAndAboveTheTile) {
  for (const int64_t width : {7, 8, 9}) {
    for (const int64_t channels : {63, 64, 68}) {
      expectConvolutions({1, 8, width, 5}, {3, 3, 5, channels}, {{"pad", "same"}});
      expectConvolutions({1, 8, width, 16}, {1, 1, 16, channels}, {{"pad", "valid"}});
    }
  }
  expectConvolutions({2, 17, 19, 3}, {3, 2, 3, 8}, {{"pad", "same"}, {"strides", 2}});
  expectConvolutions({2, 12, 13, 4}, {3, 3, 4, 8}, {{"pad", "valid"}, {"dilations", Shape{2, 3}}});
  expectConvolutions({2, 70, 130}, {9, 130, 5}, {{"pad", Shape{0, 3}}});
  expectConvolutions({2, 4, 5, 6, 3}, {2, 3, 2, 3, 4}, {{"pad", 1}});
  expectConvolutions({1, 3, 3, 0}, {2, 2, 0, 3}, {{"pad", 1}});
}

TEST_F(WebGlSharedTiles, KeepLongSumsAccurate) {
  expectProductAsAPlainLoop();
  constexpr int64_t kTerms = 20'000;
  EXPECT_NEAR(matMul(fill({1, kTerms}, 0.1), ones({kTerms, 1})).item<double>() / kTerms, 0.1, 3e-7);
}

}  // namespace
}  // namespace weft::test

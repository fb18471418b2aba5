// What the table of ops doesn't reach in the shaders for windows, images and indices: whole texels,
// boxes too large for one loop, and ties. The reference is the CPU, which the table checks.
#include "backends/webgl/device.h"
#include "support.h"

namespace weft::test {
namespace {

using ImageOp = std::function<Tensor(const Tensor&)>;

#define WEFT_IMAGE_OP(...) ImageOp([=](const Tensor& x) -> Tensor { return __VA_ARGS__; })

class WebGlKernels : public Engine {
 protected:
  /// The same result within `tolerance`, and no pass on the CPU but to draw random numbers.
  static void expectAsOnCpu(const ImageOp& op, const Tensor& x, double tolerance) {
    setBackend("cpu");
    const Tensor expected = op(x);
    eval(x, expected);
    setBackend("webgl");
    const ProfileInfo run = profile([&] { return op(x); });
    EXPECT_SAME(run.result, expected, tolerance);
    for (const KernelInfo& kernel : run.kernels) {
      EXPECT_EQ(kernel.backend, kernel.name == "RandomDraw" ? "cpu" : "webgl") << kernel.name;
    }
    setBackend("cpu");
  }

  /// The gradient for a dy that differs from place to place.
  static ImageOp backward(const ImageOp& op) {
    return grad([=](const Tensor& x) {
      const Tensor y = op(x);
      return y * randomUniform(y.shape(), -1, 1, DType::float32, 7);
    });
  }

  /// Values from 0 to 3, so that most windows have a tie.
  static Tensor coarse(const Shape& shape) {
    return cast(randomUniformInt(shape, 0, 4, 1), DType::float32);
  }
};

std::vector<ImageOp> smallWindowOps() {
  return {
      WEFT_IMAGE_OP(maxPool(x, 3, 2, "same")),
      WEFT_IMAGE_OP(avgPool(x, {2, 3}, {1, 2}, "same")),
      WEFT_IMAGE_OP(pool(x, 2, PoolingType::max, 3, {.dilations = {2, 3}})),
      WEFT_IMAGE_OP(pool(x, 2, PoolingType::avg, 3, {.dilations = {3, 2}})),
      WEFT_IMAGE_OP(maxPool3d(x, 2, 1, "same")),
      WEFT_IMAGE_OP(avgPool3d(x, 2, 2, 1)),
      WEFT_IMAGE_OP(dilation2d(x, slice(x, {0, 0}, {1, 2}).squeeze(0), 1, "same")),
      WEFT_IMAGE_OP(image::resizeBilinear(x, {9, 4}, {.halfPixelCenters = true})),
      WEFT_IMAGE_OP(image::resizeNearestNeighbor(x, {3, 14})),
      WEFT_IMAGE_OP(unsortedSegmentSum(x, ints({2, 2}), 3)),
      WEFT_IMAGE_OP(gather(x, ints({4, 0, 4}), 1)),
      WEFT_IMAGE_OP(cumsum(x, 1, {.exclusive = true, .reverse = true})),
      WEFT_IMAGE_OP(localResponseNormalization(x, {.depthRadius = 2})),
  };
}

TEST_F(WebGlKernels, MatchTheCpuOnWholeTexelsAndOnTies) {
  for (const int64_t channels : {3, 8}) {
    const Tensor x = coarse({2, 5, 6, channels});
    int number = 0;
    for (const ImageOp& op : smallWindowOps()) {
      SCOPED_TRACE(testing::Message() << "op " << number++ << ", " << channels << " channels");
      expectAsOnCpu(op, x, 1e-6);
      expectAsOnCpu(backward(op), x, 1e-5);
    }
    expectAsOnCpu(WEFT_IMAGE_OP(maxPoolWithArgmax(x, 3, 1, "same", false).indexes), x, 0);
    expectAsOnCpu(WEFT_IMAGE_OP(maxPoolWithArgmax(x, 2, 1, 2, true).indexes), x, 0);
  }
}

TEST_F(WebGlKernels, TakeWindowsTooLargeForOneLoop) {
  for (const Shape& shape : {Shape{1, 1, 70001, 1}, Shape{1, 70001, 1, 4}, Shape{2, 270, 260, 1}}) {
    SCOPED_TRACE(shape);
    const Spatial nearlyAll{std::max<int64_t>(shape[1] - 1, 1), std::max<int64_t>(shape[2] - 1, 1)};
    // The largest values come last, and in a tie.
    const Tensor x = floor(linspace(0, 99.5, shape.elements())).reshape(shape);
    expectAsOnCpu(WEFT_IMAGE_OP(avgPool(x, nearlyAll, 1, "valid")), x, 1e-4);
    expectAsOnCpu(WEFT_IMAGE_OP(maxPool(x, nearlyAll, 1, "valid")), x, 0);
    expectAsOnCpu(WEFT_IMAGE_OP(maxPoolWithArgmax(x, nearlyAll, 1, "valid").indexes), x, 0);

    // Backward, one pixel is under every window, and in every sample.
    const Tensor pixel = ones({shape[0], 1, 1, shape[3]});
    const Padding around{{shape[1] - 1, shape[1] - 1}, {shape[2] - 1, shape[2] - 1}};
    const Spatial all{shape[1], shape[2]};
    expectAsOnCpu(grad(WEFT_IMAGE_OP(avgPool(x, all, 1, around))), pixel, 0);
    expectAsOnCpu(grad(WEFT_IMAGE_OP(maxPool(x, all, 1, around))), pixel, 0);
    expectAsOnCpu(grad(WEFT_IMAGE_OP(image::resizeBilinear(x, {shape[1], shape[2]}))), pixel, 0);
  }
}

TEST_F(WebGlKernels, TakeStepsAndPaddingNearTheLimit) {
  constexpr int64_t kMost = (int64_t{1} << 31) - 1;
  const Tensor x = coarse({1, 3, 3, 4}) + 1;
  for (const ImageOp& op :
       {WEFT_IMAGE_OP(avgPool(x, kMost, kMost, kMost - 1)),
        WEFT_IMAGE_OP(pool(x, 3, PoolingType::max, kMost, {.dilations = kMost}))}) {
    expectAsOnCpu(op, x, 1e-6);
    expectAsOnCpu(backward(op), x, 1e-6);
  }
}

TEST_F(WebGlKernels, KeepSpecialValuesWhereTheyBelong) {
  const Tensor x = tensor({1, kInf, 2, kNaN, kNaN, -kInf, -kInf, 3}, Shape{1, 1, 8, 1});
  expectAsOnCpu(WEFT_IMAGE_OP(maxPoolWithArgmax(x, {1, 2}, 1, "same").indexes), x, 0);
  expectAsOnCpu(backward(WEFT_IMAGE_OP(maxPool(x, {1, 2}, 1, "same"))), x, 1e-6);
  expectAsOnCpu(grad(WEFT_IMAGE_OP(dilation2d(x, tensor({0, 0}, Shape{1, 2, 1}), 1, "same"))), x,
                0);
  expectAsOnCpu(WEFT_IMAGE_OP(image::resizeBilinear(x, {2, 16})), x, 0);
}

TEST_F(WebGlKernels, SumAPopularSegmentExactly) {
  const Tensor ids = clipByValue(range(-2, 69998, 1, DType::int32), -1, 2);
  eval(ids);
  const Tensor x = cast(randomUniformInt({70000, 4}, -200, 200, 1), DType::float32);
  expectAsOnCpu(WEFT_IMAGE_OP(unsortedSegmentSum(x, ids, 3)), x, 0);
}

TEST_F(WebGlKernels, ScanALongAxisExactly) {
  const Tensor x = randomUniformInt({2, 70001}, -2'000'000'000, 2'000'000'000, 1);
  expectAsOnCpu(WEFT_IMAGE_OP(cumsum(x, 1)), x, 0);
  expectAsOnCpu(WEFT_IMAGE_OP(cumsum(x, 1, {.exclusive = true, .reverse = true})), x, 0);
}

TEST_F(WebGlKernels, TakeFewPassesWhenComposed) {
  const Tensor x = randomUniform({2, 4, 4, 8});
  const Tensor channel = randomUniform({8});
  const Tensor labels = ints({1, 0, 2});
  const std::vector<std::pair<ImageOp, size_t>> passes{
      {WEFT_IMAGE_OP(softmax(x)), 4},
      {WEFT_IMAGE_OP(batchNorm(x, channel, channel, {.offset = channel, .scale = channel})), 2},
      {WEFT_IMAGE_OP(localResponseNormalization(x)), 3},
      {WEFT_IMAGE_OP(mirrorPad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}}, "reflect")), 6},
      {WEFT_IMAGE_OP(spaceToBatchND(x, {2, 2}, {{1, 1}, {1, 1}})), 2},
      {WEFT_IMAGE_OP(batchToSpaceND(x, {2, 1}, {{1, 1}, {0, 0}})), 2},
      {grad(WEFT_IMAGE_OP(maxPool(x, 3, 2, "same"))), 3},
      {WEFT_IMAGE_OP(depthToSpace(x, 2)), 1},
      {WEFT_IMAGE_OP(stack({x, x, x}, 1)), 1},
      {WEFT_IMAGE_OP(broadcastTo(x, {3, 2, 4, 4, 8}) + fill({8}, 2)), 2},
      {WEFT_IMAGE_OP(oneHot(labels, 5) * sum(x)), 2},
  };
  setBackend("webgl");
  for (const auto& [op, most] : passes) {
    const auto names = kernelsOf([&op = op, &x] { return op(x); });
    EXPECT_LE(names.size(), most) << testing::PrintToString(names);
  }
}

TEST_F(WebGlKernels, CompileNothingForNewSizes) {
  setBackend("webgl");
  const auto runAll = [](const Shape& shape) {
    for (const ImageOp& op : smallWindowOps()) op(randomUniform(shape)).toVector<float>();
    return webgl::Device::instance().programsCompiled();
  };
  const int64_t compiled = runAll({2, 5, 6, 8});
  EXPECT_EQ(runAll({2, 23, 9, 12}), compiled);
}

TEST_F(WebGlKernels, RefuseAResultTooLargeBeforeWorkingOnIt) {
  setBackend("webgl");
  const Tensor x = ones({1, 1, 1, 1});
  EXPECT_REFUSED(image::resizeBilinear(x, {1, 1LL << 40}), "too large for the device");
  EXPECT_REFUSED(maxPool(x, 1, 1, (1LL << 20)), "too large for the device");
  EXPECT_REFUSED(unsortedSegmentSum(x, ints({0}), 1LL << 40), "too large for the device");
}

#undef WEFT_IMAGE_OP

}  // namespace
}  // namespace weft::test

// What the table can't ask of tfjs about images: cases that it gets wrong, and extreme ones.
#include "support.h"

namespace weft::test {
namespace {

using ImageOps = Engine;

Tensor countingImages(const Shape& shape) {
  return reshape(range(1, static_cast<double>(shape.elements() + 1)), shape);
}

TEST_F(ImageOps, ACropOfAWholeImageReachesItsLastPixel) {
  // In double, 7 * (29 / 7) is more than 29.
  const Tensor crop = image::cropAndResize(countingImages({1, 30, 30, 1}), tensor({{0, 0, 1, 1}}),
                                           ints({0}), {8, 8});
  EXPECT_EQ(crop.toVector<float>().back(), 900);
}

TEST_F(ImageOps, ASampleRightOnAPixelIgnoresItsNeighbours) {
  const Tensor x = tensor({1, kInf, -kInf, kNaN, 5, 6}, {1, 2, 3, 1});
  EXPECT_SAME(image::resizeBilinear(x, {2, 3}), x);
  EXPECT_SAME(image::cropAndResize(x, tensor({{0, 0, 1, 1}}), ints({0}), {2, 3}), x);
  EXPECT_SAME(
      image::transform(x, tensor({{1, 0, 0, 0, 1, 0, 0, 0}}), {"bilinear", "constant", kNaN}), x);
}

TEST_F(ImageOps, WildCoordinatesAreOutside) {
  const Tensor x = countingImages({1, 3, 3, 2});
  const Tensor outside = fill({1, 3, 3, 2}, -7);
  for (const double wild : {kNaN, kInf, -kInf, 3e38, -3e38, 0x1p63, -0x1p31}) {
    SCOPED_TRACE(wild);
    for (const char* method : {"nearest", "bilinear"}) {
      EXPECT_SAME(
          image::cropAndResize(x, tensor({{0, wild, 1, wild}}), ints({0}), {3, 3}, {method, -7}),
          outside);
      const Tensor shift = tensor({{1, 0, wild, 0, 1, 0, 0, 0}});
      EXPECT_SAME(image::transform(x, shift, {method, "constant", -7}), outside);
      for (const char* mode : {"reflect", "wrap", "nearest"}) {
        const Tensor y = image::transform(x, shift, {method, mode, -7});
        EXPECT_TRUE(all(y == -7 || (y >= 1 && y <= 18)).item<bool>()) << mode << y;
      }
    }
    EXPECT_SAME(image::rotateWithOffset(x, 1, {.fillValue = -7, .center = wild}), outside);
  }
}

TEST_F(ImageOps, EmptyResultsTakeNoTime) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const auto enlarge = [](const Tensor& x) { return image::resizeBilinear(x, {0, kHuge}); };
  EXPECT_SAME(grad(enlarge)(ones({1, 2, 2, 1})), zeros({1, 2, 2, 1}));
  EXPECT_EQ(image::rotateWithOffset(zeros({1, 0, 1, kHuge}), 1).size(), 0);
}

// The backward kernel is the transpose of the forward one: <resize(x), dy> = <x, gradient>.
TEST_F(ImageOps, ResizeGradientsAreTheSameOnAnyNumberOfThreads) {
  const Tensor x = randomUniform({2, 45, 50, 3}, 0, 1, DType::float32, 1);
  const Tensor dy = randomUniform({2, 101, 37, 3}, 0, 1, DType::float32, 2);
  using Resize = Tensor (*)(const Tensor&, const PerAxis&, const image::ResizeOptions&);
  for (const Resize op :
       std::array<Resize, 2>{image::resizeBilinear, image::resizeNearestNeighbor}) {
    const auto resize = [&](const Tensor& at) {
      return op(at, {101, 37}, {.halfPixelCenters = true});
    };
    setNumThreads(1);
    const Tensor alone = grad(resize)(x, dy);
    setNumThreads(kHasThreads ? 3 : 1);
    EXPECT_SAME(grad(resize)(x, dy), alone);
    EXPECT_NEAR((sum(x * alone) / sum(resize(x) * dy)).item<double>(), 1, 2e-6);
  }
}

TEST_F(ImageOps, TheGradientOfAGreatEnlargementIsAccurate) {
  const auto enlarge = [](const Tensor& x) { return image::resizeBilinear(x, {100000, 2}) * 0.1; };
  EXPECT_NEAR(grad(enlarge)(ones({1, 1, 1})).item<double>(), 20000, 0.02);
}

TEST_F(ImageOps, SuppressionSkipsNaNScoresAndWildBoxesOverlapNothing) {
  const Tensor boxes =
      tensor({{0, 0, 1, 1}, {0, 0, 1, 1}, {0, kNaN, 1, 1}, {0, 0, kInf, 1}, {0, 0, 1, 1}});
  EXPECT_SAME(image::nonMaxSuppression(boxes, {kNaN, 4, 3, kInf, 1}, INT64_MAX), ints({3, 1, 2}));
}

TEST_F(ImageOps, GradientsFlowPastAChoiceOfBoxes) {
  const Tensor boxes = tensor({{0, 0, 1, 1}, {0, 0, 1, 1}, {2, 2, 3, 3}});
  const auto kept = [&](const Tensor& scores) {
    return gather(scores, image::nonMaxSuppression(boxes, scores, 3));
  };
  EXPECT_SAME(grad(kept)({1, 2, 3}), tensor({0, 1, 1}));
}

TEST_F(ImageOps, OtsuCountsValuesOutOfRangeAtTheEnds) {
  EXPECT_SAME(image::threshold(tensor({-5, 3, 250, 900}, {1, 4, 1}), {"otsu"}),
              tensor({0, 0, 255, 255}, {1, 4, 1}, DType::int32));
}

}  // namespace
}  // namespace weft::test

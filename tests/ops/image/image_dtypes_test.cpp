// Images of the dtypes that tfjs lacks, beside the same pixels in one that the table checks.
#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

using ImageOp = std::function<Tensor(const Tensor&)>;

Tensor someBoxes() { return tensor({{0.1, -0.2, 0.8, 0.9}, {1, 1, 0, 0}}); }
Tensor someMap() { return tensor({{0.8, 0.3, -1, -0.2, 0.7, 2, 0.01, 0}}); }

class ImageDTypes : public testing::Test {
 protected:
  Tensor draw(const Shape& shape, Interval range = {}, DType dtype = DType::float32) {
    return random_.array(shape, DType::float64, range).toTensor().cast(dtype);
  }

  /// Pixels over the whole range of a narrow dtype.
  Tensors narrowImages(const Shape& shape) {
    return {draw(shape, {0, 255}, DType::uint8),    draw(shape, {-128, 127}, DType::int8),
            draw(shape, {0, 65535}, DType::uint16), draw(shape, {-32768, 32767}, DType::int16),
            draw(shape, {0, 255}, DType::float16),  draw(shape, {0, 255}, DType::bfloat16)};
  }

 private:
  Random random_{1};
};

TEST_F(ImageDTypes, NarrowImagesAreSampledAsFloat32) {
  const std::vector<ImageOp> ops{
      [](const Tensor& x) {
        return image::resizeBilinear(x, {9, 4});
      },
      [](const Tensor& x) {
        return image::cropAndResize(x, someBoxes(), {1, 0}, {4, 5}, {"bilinear", -1});
      },
      [](const Tensor& x) {
        return image::cropAndResize(x, someBoxes(), {1, 0}, {4, 5}, {"nearest", -1});
      },
      [](const Tensor& x) { return image::rotateWithOffset(x, 0.5, {.fillValue = -1}); },
      [](const Tensor& x) { return image::transform(x, someMap(), {"bilinear"}); }};
  for (const int64_t channels : {1, 3, 4, 7}) {
    Tensors images = narrowImages({2, 5, 6, channels});
    for (const DType dtype : {DType::int32, DType::int64}) images.push_back(images[0].cast(dtype));
    for (const Tensor& x : images) {
      for (const ImageOp& op : ops) EXPECT_SAME(op(x), op(x.cast(DType::float32))) << x.dtype();
    }
  }
}

TEST_F(ImageDTypes, MovingPixelsKeepsTheDType) {
  const auto resize = [](const Tensor& x) { return image::resizeNearestNeighbor(x, {9, 4}); };
  for (const int64_t channels : {1, 3, 4, 7}) {
    for (const ImageOp& op : {ImageOp(resize), ImageOp(image::flipLeftRight)}) {
      for (const Tensor& x : narrowImages({2, 5, 6, channels})) {
        EXPECT_SAME(op(x), op(x.cast(DType::float32)).cast(x.dtype()));
      }
      // As doubles, these are signalling NaNs.
      const Tensor base = tensor(std::vector<int64_t>{0x7ff0'0000'0000'0001}, {1}, DType::int64);
      const Tensor small = draw({2, 5, 6, channels}, {0, 99}, DType::int32);
      EXPECT_SAME(op(small + base) - base, op(small).cast(DType::int64));
    }
  }
}

TEST_F(ImageDTypes, ColorOpsReadNarrowImagesByValue) {
  for (const Tensor& x : narrowImages({5, 6, 3})) {
    const Tensor wide = x.cast(DType::float32);
    const Tensor gray = image::rgbToGrayscale(x);
    EXPECT_SAME(gray, image::rgbToGrayscale(wide).cast(x.dtype()));
    EXPECT_SAME(image::grayscaleToRGB(gray),
                tile(gray.cast(DType::float32), {1, 1, 3}).cast(x.dtype()));
    for (const char* method : {"binary", "otsu"}) {
      EXPECT_SAME(image::threshold(x, {method}), image::threshold(wide, {method}));
    }
  }
}

TEST_F(ImageDTypes, APhotoIsResizedWithoutAWiderCopy) {
  const Tensor photo = draw({1, 60, 80, 3}, {0, 255}, DType::uint8);
  eval(photo);
  const Tensor boxes = someBoxes();
  const Tensor indices = ints({0, 0});
  using Names = std::vector<std::string>;
  EXPECT_EQ(kernelsOf([&] {
              return image::resizeBilinear(photo, {6, 8});
            }),
            Names{"ResizeBilinear"});
  EXPECT_EQ(kernelsOf([&] {
              return image::resizeNearestNeighbor(photo, {6, 8});
            }),
            Names{"ResizeNearestNeighbor"});
  EXPECT_EQ(kernelsOf([&] {
              return image::cropAndResize(photo, boxes, indices, {6, 8});
            }),
            Names{"CropAndResize"});
}

TEST_F(ImageDTypes, ABoxNamesItsImageInInt64) {
  const Tensor x = draw({2, 5, 6, 3});
  const auto crop = [&](const Tensor& indices) {
    return image::cropAndResize(x, someBoxes(), indices, {2, 2});
  };
  EXPECT_SAME(crop(tensor({1, 0}, DType::int64)), crop(ints({1, 0})));
  EXPECT_REFUSED(crop(tensor({0x1p32, 0}, DType::int64)), "boxInd 4294967296");
}

TEST_F(ImageDTypes, SuppressionComparesEachScoreInItsOwnPrecision) {
  const Tensor boxes = tensor({{0, 0, 1, 1}, {2, 2, 3, 3}}, DType::float64);
  const auto chosen = [&](const Tensor& scores) {
    return image::nonMaxSuppression(boxes, scores, 2, {.scoreThreshold = 0.6});
  };
  EXPECT_SAME(chosen(tensor({0.6, 0.6 + 1e-12}, DType::float64)), ints({1}));
  EXPECT_SAME(chosen(tensor({0.6, 0.7})), ints({1}));
}

}  // namespace
}  // namespace weft::test

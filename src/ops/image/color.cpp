#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/image_ops.h>
#include <weft/reduce.h>

#include "eager/apply.h"
#include "ir/image/otsu.h"
#include "ops/elementwise/elementwise.h"
#include "ops/floating.h"

namespace weft {
namespace {

void expectColorChannels(std::string_view op, const Shape& shape, int64_t channels) {
  if (shape.rank() >= 2 && shape[shape.rank() - 1] == channels) return;
  fail(op, "argument 'image' must have rank 2 or more and a last axis of {}, but has shape {}",
       channels, shape);
}

/// Brightness, by the weights of ITU-R BT.601.
Tensor lumaOf(std::string_view op, const Tensor& image) {
  const Tensor rgb = floatArgument(op, "image", image);
  return sum(rgb * tensor({0.2989, 0.587, 0.114}, rgb.dtype()), -1, true);
}

}  // namespace

Tensor image::grayscaleToRGB(const Tensor& image) {
  Shape shape = image.shape();
  expectColorChannels("grayscaleToRGB", shape, 1);
  shape[shape.rank() - 1] = 3;
  return broadcastTo(image, shape);
}

Tensor image::rgbToGrayscale(const Tensor& image) {
  expectColorChannels("rgbToGrayscale", image.shape(), 3);
  return cast(lumaOf("rgbToGrayscale", image), image.dtype());
}

Tensor image::threshold(const Tensor& image, const ThresholdOptions& options) {
  expectRank("threshold", "image", image.shape(), 3);
  const int64_t channels = image.shape()[2];
  if (channels != 1 && channels != 3) {
    fail("threshold", "the image must have 1 or 3 channels, but has shape {}", image.shape());
  }
  if (!isFloating(image.dtype()) && !isInteger(image.dtype())) {
    fail("threshold", "argument 'image' must hold integers or floats, but is {}", image.dtype());
  }
  if (options.method != "binary" && options.method != "otsu") {
    fail("threshold", "method must be 'binary' or 'otsu', but is '{}'", options.method);
  }
  const Tensor gray =
      channels == 3 ? lumaOf("threshold", image) : floatArgument("threshold", "image", image);
  const Tensor level = options.method == "otsu"
                           ? apply(ir::OtsuLevel{}, {cast(round(gray), DType::int32)})
                           : Tensor(options.threshValue * 255);
  return where(options.inverted ? gray <= level : gray > level, constant(255, DType::int32),
               constant(0, DType::int32));
}

}  // namespace weft

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/image_ops.h>
#include <weft/reduce.h>

#include "base/dtype.h"
#include "ir/arguments.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

void expectColorChannels(std::string_view op, const Shape& shape, int64_t channels) {
  if (shape.rank() >= 2 && shape[shape.rank() - 1] == channels) return;
  fail(op, "argument 'image' must have rank 2 or more and a last axis of {}, but has shape {}",
       channels, shape);
}

/// Brightness as float32, by the weights of ITU-R BT.601.
Tensor lumaOf(std::string_view op, const Tensor& rgb) {
  expectReal(op, "image", rgb.dtype());
  return sum(rgb * tensor({0.2989, 0.587, 0.114}), -1, true);
}

/// Otsu's level: the first that gives the most variance between the pixels above it and the rest.
/// It is -1 if all are alike.
double otsuLevel(const Tensor& gray) {
  const Tensor levels = cast(round(clipByValue(gray, 0, 255)), DType::int32);
  std::array<double, 256> counts{};
  for (const int32_t level : levels.data<int32_t>()) ++counts[level];
  const auto pixels = static_cast<double>(gray.size());
  double total = 0;
  for (int level = 0; level < 256; ++level) total += level * counts[level];

  double bestLevel = -1;
  double bestVariance = 0;
  double dark = 0;
  double darkTotal = 0;
  for (int level = 0; level < 255; ++level) {
    dark += counts[level];
    darkTotal += level * counts[level];
    if (dark == 0 || dark == pixels) continue;
    const double gap = (total - darkTotal) / (pixels - dark) - darkTotal / dark;
    const double variance = dark * (pixels - dark) * gap * gap;
    if (variance <= bestVariance) continue;
    bestVariance = variance;
    bestLevel = level;
  }
  return bestLevel;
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
  if (image.dtype() != DType::float32 && image.dtype() != DType::int32) {
    fail("threshold", "argument 'image' must be float32 or int32, but is {}", image.dtype());
  }
  if (options.method != "binary" && options.method != "otsu") {
    fail("threshold", "method must be 'binary' or 'otsu', but is '{}'", options.method);
  }
  const Tensor gray = channels == 3 ? lumaOf("threshold", image) : cast(image, DType::float32);
  const double level = options.method == "otsu" ? otsuLevel(gray) : options.threshValue * 255;
  return where(options.inverted ? gray <= level : gray > level, constant(255, DType::int32),
               constant(0, DType::int32));
}

}  // namespace weft

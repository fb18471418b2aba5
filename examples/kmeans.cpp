#include "kmeans.h"

using weft::DType;
using weft::Tensor;

namespace {

// Pixels are kept as [channels, count] and a palette as [colours, channels], so that the long axis
// is the innermost one.

/// [colours, count]: the differences are summed as they are made, and never stored.
Tensor distances(const Tensor& pixels, const Tensor& palette) {
  return sum(squaredDifference(pixels, palette.expandDims(-1)), 1);
}

/// Starts from the mean, and then keeps adding the pixel that is farthest from every colour so far.
Tensor firstPalette(const Tensor& pixels, int colours) {
  Tensor palette = mean(pixels, 1).expandDims(0);
  Tensor nearest = distances(pixels, palette);
  for (int i = 1; i < colours; ++i) {
    const Tensor colour = gather(pixels, argMax(nearest, 1), 1).reshape({1, -1});
    palette = palette.concat(colour);
    nearest = minimum(nearest, distances(pixels, colour));
  }
  return palette;
}

/// Moves each colour to the mean of the pixels that are nearest to it, if there are any.
Tensor improve(const Tensor& pixels, const Tensor& palette) {
  const auto colours = static_cast<double>(palette.shape()[0]);
  const Tensor labels = argMin(distances(pixels, palette), 0);
  const Tensor members = labels == weft::range(0, colours, 1, DType::int32).reshape({-1, 1, 1});
  const Tensor totals = sum(where(members, pixels, 0), -1);
  const Tensor counts = sum(members, -1);
  return where(counts > 0, totals / counts, palette);
}

}  // namespace

Quantized quantize(const Tensor& image, int colours, int rounds) {
  const Tensor pixels = image.reshape({-1, image.shape()[2]}).cast(DType::float32).transpose();
  Tensor palette = firstPalette(pixels, colours);
  for (int i = 0; i < rounds; ++i) palette = improve(pixels, palette);

  palette = round(palette);
  const Tensor result =
      gather(palette, argMin(distances(pixels, palette), 0)).reshape(image.shape());
  return {result.cast(DType::int32), sqrt(mean(squaredDifference(result, image))).item<float>()};
}

#include "kernel/warp.h"

#include <cmath>

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/moving.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

/// The position inside an axis of `length` pixels that stands for this one. NaN stays NaN.
double foldIntoImage(double position, double length, kernel::FillMode mode) {
  const double last = length - 1;
  if (position >= 0 && position <= last) return position;
  if (mode == kernel::FillMode::reflect && last > 0) {
    position -= 2 * length * std::floor(position / (2 * length));
    if (position >= length) position = length + last - position;
  } else if (mode == kernel::FillMode::wrap && last > 0) {
    // Laps are counted in steps of `last`, so far ones drift. tfjs's own tests pin that.
    position -= length * (std::trunc(position / last) - (position < 0 ? 1 : 0));
  }
  return std::min(std::max(position, 0.0), last);
}

/// One image, to be read at any point.
struct EndlessImage {
  const float* pixel(int64_t y, int64_t x) const {
    const bool isInside = y >= 0 && y < height && x >= 0 && x < width;
    return isInside ? pixels + (y * width + x) * channels : fill;
  }

  [[gnu::always_inline]] void read(kernel::ImagePoint point, float* out) const {
    const auto right = static_cast<double>(width);
    const auto bottom = static_cast<double>(height);
    auto [x, y] = point;
    if (fillMode != kernel::FillMode::constant) {
      x = foldIntoImage(x, right, fillMode);
      y = foldIntoImage(y, bottom, fillMode);
    }
    // It is false for NaN, and after it both fit an integer.
    const bool isNear = x > -1 && x < right && y > -1 && y < bottom;
    if (!isNear) return copyRow(fill, channels, out);
    const kernel::Tap row(y, sampling);
    const kernel::Tap column(x, sampling);
    const float* topLeft = pixel(row.low, column.low);
    if (sampling == kernel::Sampling::nearest) return copyRow(topLeft, channels, out);

    const float* topRight = pixel(row.low, column.high());
    const float* bottomLeft = pixel(row.high(), column.low);
    const float* bottomRight = pixel(row.high(), column.high());
    const auto blend = [](float a, float b, float weight) {
      return weight == 0 ? a : a + (b - a) * weight;
    };
    for (int64_t c = 0; c < channels; ++c) {
      out[c] = blend(blend(topLeft[c], topRight[c], column.weight),
                     blend(bottomLeft[c], bottomRight[c], column.weight), row.weight);
    }
  }

  const float* pixels;
  const float* fill;
  int64_t height;
  int64_t width;
  int64_t channels;
  kernel::Sampling sampling;
  kernel::FillMode fillMode;
};

/// `originOf(image, x, y)` is the point that a pixel of the result shows.
template <class OriginOf>
HostBuffer warpImages(const kernel::Warp& warp, const Array& images, const OriginOf& originOf) {
  HostBuffer result(DType::float32, warp.shape.elements());
  if (result.size() == 0) return result;
  const auto* in = images.host().data<float>();
  auto* out = result.data<float>();
  const int64_t height = warp.shape[1];
  const int64_t width = warp.shape[2];
  const int64_t channels = warp.shape[3];
  std::vector<float> fill(warp.fill.begin(), warp.fill.end());
  fill.resize(channels, static_cast<float>(warp.fill[0]));

  constexpr int64_t kCostOfLocating = 8;
  const int64_t weight = width * (channels + kCostOfLocating);
  parallelFor(warp.shape[0] * height, weight, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t index = row / height;
      const auto y = static_cast<double>(row % height);
      const EndlessImage image{.pixels = in + index * warp.source.elements(1, 4),
                               .fill = fill.data(),
                               .height = warp.source[1],
                               .width = warp.source[2],
                               .channels = channels,
                               .sampling = warp.sampling,
                               .fillMode = warp.fillMode};
      for (int64_t x = 0; x < width; ++x) {
        image.read(originOf(index, static_cast<double>(x), y), out + (row * width + x) * channels);
      }
    }
  });
  return result;
}

HostBuffer rotateImages(const kernel::RotateWithOffset& turn, const Arrays& inputs) {
  return warpImages(turn, inputs[0], [&](int64_t /*image*/, double x, double y) {
    x -= turn.pivot.x;
    y -= turn.pivot.y;
    return kernel::ImagePoint{x * turn.cosine - y * turn.sine + turn.pivot.x,
                              x * turn.sine + y * turn.cosine + turn.pivot.y};
  });
}

HostBuffer projectImages(const kernel::Transform& transform, const Arrays& inputs) {
  const auto* maps = inputs[1].host().data<float>();
  return warpImages(transform, inputs[0], [&](int64_t image, double x, double y) {
    const float* map = maps + image * transform.stride;
    const double depth = map[6] * x + map[7] * y + 1;
    // The horizon takes the fill value in every mode.
    if (depth == 0) return kernel::ImagePoint{NAN, NAN};
    return kernel::ImagePoint{(map[0] * x + map[1] * y + map[2]) / depth,
                              (map[3] * x + map[4] * y + map[5]) / depth};
  });
}

}  // namespace

void registerWarpKernels() {
  addKernel<kernel::RotateWithOffset>(kName, rotateImages);
  addKernel<kernel::Transform>(kName, projectImages);
}

}  // namespace weft::cpu

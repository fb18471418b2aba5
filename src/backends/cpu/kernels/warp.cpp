#include "ir/image/warp.h"

#include <cmath>

#include "backends/cpu/backend.h"
#include "backends/cpu/simd/channels.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// The position inside an axis of `length` pixels that stands for this one. NaN stays NaN. One that
/// wraps may lie between the last pixel and the first, which follows it.
double foldIntoImage(double position, double length, ir::FillMode mode) {
  const double last = length - 1;
  if (position >= 0 && position <= last) return position;
  if (mode == ir::FillMode::reflect && last > 0) {
    position -= 2 * length * std::floor(position / (2 * length));
    if (position >= length) position = length + last - position;
  } else if (mode == ir::FillMode::wrap && last > 0) {
    position = std::fmod(position, length);
    return position < 0 ? std::fmod(position + length, length) : position;
  }
  return std::min(std::max(position, 0.0), last);
}

/// One image, to be read at any point. It writes pixels as `writePixel` does.
template <class F, ir::Sampling kSampling>
struct EndlessImage {
  /// `ir::Tap` for a position that isn't negative, which takes far fewer conversions.
  struct InnerTap {
    explicit InnerTap(double position)
        : low(kSampling == ir::Sampling::nearest ? (static_cast<int64_t>(2 * position) + 1) >> 1
                                                 : static_cast<int64_t>(position)),
          weight(static_cast<F>(position - static_cast<double>(low))) {}

    int64_t low;
    F weight;
  };

  /// Most points lie between four pixels, and need no further checks.
  [[gnu::always_inline]] void read(ir::ImagePoint point, F* out) const {
    const auto [x, y] = point;
    const bool isBetween = std::min(x, y) >= 0 && x < static_cast<double>(width - 1) &&
                           y < static_cast<double>(height - 1);
    if (!isBetween) return readOutlying(point, out);
    const InnerTap row(y);
    const InnerTap column(x);
    // A slanted walk through memory is not one that the CPU's own prefetcher follows.
    const auto later = static_cast<uint64_t>(row.low * width + column.low + lead);
    if (later < static_cast<uint64_t>(height * width))
      __builtin_prefetch(pixels + later * channels);
    sample(row, column, out, [&](int64_t down, int64_t across) { return pixel(down, across); });
  }

  [[gnu::noinline]] void readOutlying(ir::ImagePoint point, F* out) const {
    const auto right = static_cast<double>(width);
    const auto bottom = static_cast<double>(height);
    auto [x, y] = point;
    if (fillMode != ir::FillMode::constant) {
      x = foldIntoImage(x, right, fillMode);
      y = foldIntoImage(y, bottom, fillMode);
    }
    // It is false for NaN, and after it both fit an integer.
    const bool isNear = x > -1 && x < right && y > -1 && y < bottom;
    if (!isNear) return copy(fill, out);
    sample(ir::Tap<F>(y, kSampling), ir::Tap<F>(x, kSampling), out,
           [&](int64_t row, int64_t column) {
             const bool wraps = fillMode == ir::FillMode::wrap && height * width > 0;
             if (wraps) return pixel(row % height, column % width);
             const bool isInside = row >= 0 && row < height && column >= 0 && column < width;
             return isInside ? pixel(row, column) : fill;
           });
  }

  const F* pixel(int64_t y, int64_t x) const { return pixels + (y * width + x) * channels; }

  void copy(const F* in, F* out) const {
    writePixel(channels, out, [&](int64_t c) { return loadChannels<F>(in + c); });
  }

  template <class Tap, class PixelAt>
  [[gnu::always_inline]] void sample(Tap row, Tap column, F* out, const PixelAt& pixelAt) const {
    const F* topLeft = pixelAt(row.low, column.low);
    if (kSampling == ir::Sampling::nearest) return copy(topLeft, out);

    const F* topRight = pixelAt(row.low, column.low + 1);
    const F* bottomLeft = pixelAt(row.low + 1, column.low);
    const F* bottomRight = pixelAt(row.low + 1, column.low + 1);
    const auto blend = [](Channels<F> a, Channels<F> b, F weight) {
      return weight == 0 ? a : a + (b - a) * weight;
    };
    writePixel(channels, out, [&](int64_t c) {
      return blend(
          blend(loadChannels<F>(topLeft + c), loadChannels<F>(topRight + c), column.weight),
          blend(loadChannels<F>(bottomLeft + c), loadChannels<F>(bottomRight + c), column.weight),
          row.weight);
    });
  }

  const F* pixels;
  const F* fill;
  int64_t height;
  int64_t width;
  int64_t channels;
  ir::FillMode fillMode;
  int64_t lead;  ///< From a pixel that is read to one that a later row will read.
};

/// About how many pixels after `from` the point `to` is stored, or 0 if they are very far apart.
int64_t pixelsBetween(ir::ImagePoint from, ir::ImagePoint to, int64_t width) {
  const double distance = std::round(to.y - from.y) * static_cast<double>(width) + (to.x - from.x);
  return std::abs(distance) < 0x1p31 ? static_cast<int64_t>(distance) : 0;
}

/// `mapOf(image)` is a function that takes a pixel of that image of the result to the point that
/// it shows.
template <class F, ir::Sampling kSampling, class MapOf>
void warpImagesOf(const ir::WarpPlan& warp, const Array& images, const MapOf& mapOf,
                  HostBuffer& result) {
  if (result.size() == 0) return;
  const auto* in = images.host().data<F>();
  auto* out = result.data<F>();
  const int64_t height = warp.result.shape[1];
  const int64_t width = warp.result.shape[2];
  const int64_t channels = warp.result.shape[3];
  const ScratchArray<F> fill(channels + 4);
  for (size_t c = 0; c < fill.size(); ++c)
    fill[c] = static_cast<F>(warp.fill[c % warp.fill.size()]);

  constexpr int64_t kCostOfLocating = 8;
  const int64_t weight = width * (channels + kCostOfLocating);
  parallelFor(warp.result.shape[0] * height, weight, [&](int64_t begin, int64_t end) {
    // A row is made aside, since its last pixel would spill into another thread's.
    const ScratchArray<F> line(width * channels + 4);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t index = row / height;
      const auto y = static_cast<double>(row % height);
      const auto originOf = mapOf(index);
      const double middle = static_cast<double>(width) / 2;
      const int64_t lead =
          pixelsBetween(originOf(middle, y), originOf(middle, y + 4), warp.source[2]);
      const EndlessImage<F, kSampling> image{.pixels = in + index * warp.source.elements(1, 4),
                                             .fill = fill.data(),
                                             .height = warp.source[1],
                                             .width = warp.source[2],
                                             .channels = channels,
                                             .fillMode = warp.fillMode,
                                             .lead = lead};
      F* pixel = line.data();
      for (int64_t x = 0, last = width; x < last; ++x, pixel += image.channels) {
        image.read(originOf(static_cast<double>(x), y), pixel);
      }
      std::copy_n(line.data(), width * channels, out + row * width * channels);
    }
  });
}

template <ir::Sampling kSampling, class MapOf>
void warpImages(const ir::WarpPlan& warp, const Array& images, const MapOf& mapOf,
                HostBuffer& result) {
  withElementType<float, double>(result.dtype(), [&]<class F>(F /*any*/) {
    warpImagesOf<F, kSampling>(warp, images, mapOf, result);
  });
}

void rotateImages(const ir::RotationPlan& turn, Inputs inputs, HostBuffer& result) {
  const auto mapOf = [&](int64_t /*image*/) {
    return [pivot = turn.pivot, sine = turn.sine, cosine = turn.cosine](double x, double y) {
      x -= pivot.x;
      y -= pivot.y;
      return ir::ImagePoint{x * cosine - y * sine + pivot.x, x * sine + y * cosine + pivot.y};
    };
  };
  warpImages<ir::Sampling::nearest>(turn, inputs[0], mapOf, result);
}

void projectImages(const ir::WarpPlan& transform, Inputs inputs, HostBuffer& result) {
  const auto mapOf = [&](int64_t image) {
    std::array<double, 8> map;
    withElementType<float, double>(inputs[1].dtype(), [&]<class T>(T /*any*/) {
      std::copy_n(inputs[1].host().data<T>() + image % inputs[1].shape[0] * 8, 8, map.begin());
    });
    return [map](double x, double y) {
      const ir::ImagePoint point{map[0] * x + map[1] * y + map[2],
                                 map[3] * x + map[4] * y + map[5]};
      const double depth = map[6] * x + map[7] * y + 1;
      if (depth == 1) return point;
      // The horizon takes the fill value in every mode.
      if (depth == 0) return ir::ImagePoint{NAN, NAN};
      return ir::ImagePoint{point.x / depth, point.y / depth};
    };
  };
  transform.sampling == ir::Sampling::nearest
      ? warpImages<ir::Sampling::nearest>(transform, inputs[0], mapOf, result)
      : warpImages<ir::Sampling::bilinear>(transform, inputs[0], mapOf, result);
}

}  // namespace

void registerWarpKernels() {
  addKernel<ir::RotateWithOffset, rotateImages>(kName);
  addKernel<ir::Transform, projectImages>(kName);
}

}  // namespace weft::cpu

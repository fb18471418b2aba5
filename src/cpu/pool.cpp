#include "kernel/pool.h"

#include <utility>

#include "cpu/backend.h"
#include "cpu/patches.h"
#include "cpu/window_max.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

template <class Sum>
void addWeightedPixel(const float* __restrict pixel, Sum weight, int64_t channels,
                      Sum* __restrict sums) {
  for (int64_t c = 0; c < channels; ++c) sums[c] += weight * pixel[c];
}

/// Sets each target to the sum of its sources times `weightOf(source)`, over `divisorOf(patch)`.
template <class Weight, class Divisor>
void sumPatches(const Patches& patches, int64_t channels, const float* in, float* out,
                const Weight& weightOf, const Divisor& divisorOf) {
  const auto sumAs = [&]<class Sum>(Sum zero) {
    patches.share([&](int64_t begin, int64_t end) {
      std::vector<Sum> sums(channels);
      patches.forEach(begin, end, [&](const Patches::Patch& patch) {
        patches.forEachSource(patch, [&](int64_t source, int64_t /*row*/, int64_t /*column*/) {
          addWeightedPixel<Sum>(in + (patch.image + source) * channels, weightOf(source), channels,
                                sums.data());
        });
        const auto divisor = static_cast<Sum>(divisorOf(patch));
        float* target = out + patch.target * channels;
        for (Sum& sum : sums) *target++ = static_cast<float>(std::exchange(sum, zero) / divisor);
      });
    });
  };
  // float is twice as fast, and over so few terms it keeps within the error allowed to a sum.
  constexpr int64_t kMostFloatTerms = 16;
  if (patches.largest() <= kMostFloatTerms) {
    sumAs(0.F);
  } else {
    sumAs(0.);
  }
}

HostBuffer avgPool(const kernel::Averaging& pooling, const Arrays& inputs) {
  HostBuffer result(DType::float32, pooling.shape.elements());
  if (result.size() == 0) return result;
  double taps = 1;
  for (const kernel::WindowAxis& axis : pooling.window.axes) taps *= static_cast<double>(axis.size);
  sumPatches(
      Patches(pooling.window, Patches::Direction::forward), pooling.window.channels,
      inputs[0].host().data<float>(), result.data<float>(), [](int64_t /*source*/) { return 1.F; },
      [&](const Patches::Patch& patch) {
        return pooling.countsPadding ? taps : static_cast<double>(patch.size());
      });
  return result;
}

/// For each output pixel of an image, the share of its gradient that goes to one of its inputs.
std::vector<float> sharesOfWindows(const kernel::Window& window, bool countsPadding) {
  const auto& [depth, height, width] = window.axes;
  const auto taps = [&](const kernel::WindowAxis& axis, int64_t out) {
    return static_cast<double>(countsPadding ? axis.size : axis.tapsInside(out).size());
  };
  std::vector<float> shares(depth.output * height.output * width.output);
  for (int64_t i = 0, row = 0; i < std::ssize(shares); ++row) {
    const double rows = taps(depth, row / height.output) * taps(height, row % height.output);
    for (int64_t column = 0; column < width.output; ++column) {
      shares[i++] = static_cast<float>(1 / (rows * taps(width, column)));
    }
  }
  return shares;
}

// Each input gathers from the windows over it, so that no two threads write to one place.
HostBuffer avgPoolGrad(const kernel::Averaging& pooling, const Arrays& inputs) {
  HostBuffer result(DType::float32, pooling.shape.elements());
  if (result.size() == 0) return result;
  const std::vector<float> shares = sharesOfWindows(pooling.window, pooling.countsPadding);
  sumPatches(
      Patches(pooling.window, Patches::Direction::backward), pooling.window.channels,
      inputs[0].host().data<float>(), result.data<float>(),
      [&](int64_t source) { return shares[source]; },
      [](const Patches::Patch& /*patch*/) { return 1; });
  return result;
}

template <int Rank>
Arrays maxPool(const kernel::MaxPool<Rank>& pooling, const Arrays& inputs) {
  return windowMaxima(pooling.window, pooling.shape, inputs[0].host(), nullptr, pooling.numbering);
}

template <int Rank>
void addPoolKernels() {
  addKernel<kernel::AvgPool<Rank>>(kName, avgPool);
  addKernel<kernel::AvgPoolGrad<Rank>>(kName, avgPoolGrad);
  addKernel<kernel::MaxPool<Rank>>(kName, maxPool<Rank>);
  addKernel<kernel::MaxPoolWithArgmax<Rank>>(kName, maxPool<Rank>);
}

}  // namespace

void registerPoolKernels() {
  addPoolKernels<2>();
  addPoolKernels<3>();
}

}  // namespace weft::cpu

#include "ir/nn/pool.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/window_reductions.h"
#include "backends/kernel_registry.h"
#include "base/memory/host_buffer.h"
#include "ir/nn/max_pool_gradient.h"

namespace weft::cpu {
namespace {

/// The taps of one axis that a mean takes in.
double averagedTaps(const ir::Pooling& pooling, int axis, int64_t out) {
  return static_cast<double>(pooling.window.axes[axis].tapsInside(out).size());
}

/// For each output pixel of an image, the number of terms in its mean, or 1 if there are none.
std::vector<float> divisorsOfMeans(const ir::Pooling& pooling) {
  const auto& [depth, height, width] = pooling.window.axes;
  std::vector<float> divisors(depth.output * height.output * width.output);
  if (divisors.empty()) return divisors;
  std::vector<double> columns(width.output);
  for (int64_t w = 0; w < width.output; ++w) columns[w] = averagedTaps(pooling, 2, w);
  for (int64_t i = 0, row = 0; i < std::ssize(divisors); ++row) {
    const double rows = averagedTaps(pooling, 0, row / height.output) *
                        averagedTaps(pooling, 1, row % height.output);
    for (const double each : columns) divisors[i++] = static_cast<float>(std::max(rows * each, 1.));
  }
  return divisors;
}

// Backward, each input gathers from the windows over it, so that no two threads write to one place.
template <Patches::Direction Way>
HostBuffer averagePatches(const ir::Pooling& pooling, const Arrays& inputs) {
  HostBuffer result(DType::float32, pooling.shape.elements());
  if (result.size() == 0) return result;
  sumPatches(pooling.window, Way, divisorsOfMeans(pooling), inputs[0].host(), result);
  return result;
}

HostBuffer maxPoolGradient(const ir::MaxPoolScatter& spread, const Arrays& inputs) {
  const HostBuffer& dy = inputs[0].host();
  const HostBuffer& x = inputs[1].host();
  if (dy.size() == 0 || x.size() == 0) return filledBuffer(DType::float32, x.size(), 0);
  HostBuffer dx(DType::float32, x.size());
  scatterToMaxima(spread.window,
                  {static_cast<const Word*>(x.bytes()), static_cast<const Word*>(dy.bytes()),
                   static_cast<Word*>(dx.bytes())});
  return dx;
}

template <int Rank>
Arrays maxPool(const ir::MaxPool<Rank>& pooling, const Arrays& inputs) {
  return windowMaxima(pooling.window, pooling.shape, inputs[0].host(), nullptr, pooling.numbering);
}

template <int Rank>
void addPoolKernels() {
  addKernel<ir::AvgPool<Rank>>(kName, averagePatches<Patches::Direction::forward>);
  addKernel<ir::AvgPoolGrad<Rank>>(kName, averagePatches<Patches::Direction::backward>);
  addKernel<ir::MaxPool<Rank>>(kName, maxPool<Rank>);
  addKernel<ir::MaxPoolWithArgmax<Rank>>(kName, maxPool<Rank>);
}

}  // namespace

void registerPoolKernels() {
  addPoolKernels<2>();
  addPoolKernels<3>();
  addKernel<ir::MaxPoolScatter>(kName, maxPoolGradient);
}

}  // namespace weft::cpu

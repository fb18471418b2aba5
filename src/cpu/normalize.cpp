#include "kernel/normalize.h"

#include "base/threads.h"
#include "cpu/backend.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

// With a row cut into blocks as wide as the window, each window is the tail of one block and the
// head of the next. That costs the same at any radius and, unlike a running sum, never subtracts.
HostBuffer neighbourSum(const kernel::NeighbourSum& sum, const Arrays& inputs) {
  HostBuffer result(DType::float32, sum.shape.elements());
  if (result.size() == 0) return result;
  const int64_t channels = sum.channels;
  const int64_t width = 2 * sum.radius + 1;
  const float* in = inputs[0].host().data<float>();
  float* sums = result.data<float>();
  parallelFor(result.size() / channels, channels, [&](int64_t begin, int64_t end) {
    std::vector<float> padded(channels + 2 * width);
    std::vector<double> tails(width);
    for (int64_t row = begin; row < end; ++row) {
      std::copy_n(in + row * channels, channels, &padded[sum.radius]);
      float* out = sums + row * channels;
      for (int64_t block = 0; block < channels; block += width) {
        double tail = 0;
        for (int64_t i = width - 1; i >= 0; --i) tails[i] = tail += padded[block + i];
        double head = 0;
        for (int64_t i = 0; i < std::min(width, channels - block); ++i) {
          out[block + i] = static_cast<float>(tails[i] + head);
          head += padded[block + width + i];
        }
      }
    }
  });
  return result;
}

}  // namespace

void registerNormalizeKernels() { addKernel<kernel::NeighbourSum>(kName, neighbourSum); }

}  // namespace weft::cpu

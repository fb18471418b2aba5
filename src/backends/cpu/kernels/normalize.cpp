#include "ir/nn/normalize.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/simd/channel_quad.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// The most terms that float can add in turn, within the bound on the error of a sum.
constexpr int64_t kNarrowWindow = 15;

/// `padded` is a row between zeros, so that the window of channel c starts at c.
void sumNarrowWindows(const float* padded, int64_t channels, int64_t width, float* out) {
  for (int64_t c = 0; c < channels; c += 8) {
    ChannelQuad low{};
    ChannelQuad high{};
    for (int64_t i = c; i < c + width; ++i) {
      low += loadChannels(padded + i);
      high += loadChannels(padded + i + 4);
    }
    const std::array sums{low, high};
    std::memcpy(out + c, sums.data(), sizeof sums);
  }
}

// With a row cut into blocks as wide as the window, each window is the tail of one block and the
// head of the next. That costs the same at any radius and, unlike a running sum, never subtracts.
void sumWideWindows(const float* padded, int64_t channels, std::span<double> tails, float* out) {
  const int64_t width = std::ssize(tails);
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

void neighbourSum(const ir::NeighbourPlan& sum, Inputs inputs, HostBuffer& result) {
  if (result.size() == 0) return;
  const int64_t channels = sum.channels;
  const int64_t width = 2 * sum.radius + 1;
  const float* in = inputs[0].host().data<float>();
  float* out = result.data<float>();
  parallelFor(result.size() / channels, channels, [&](int64_t begin, int64_t end) {
    const ScratchArray<float> padded(channels + 2 * width + 8);
    const ScratchArray<float> sums(channels + 8);
    const ScratchArray<double> tails(width);
    std::ranges::fill(padded, 0);
    for (int64_t row = begin; row < end; ++row) {
      std::copy_n(in + row * channels, channels, &padded[sum.radius]);
      if (width <= kNarrowWindow) {
        sumNarrowWindows(padded.data(), channels, width, sums.data());
      } else {
        sumWideWindows(padded.data(), channels, tails, sums.data());
      }
      std::copy_n(sums.data(), channels, out + row * channels);
    }
  });
}

}  // namespace

void registerNormalizeKernels() { addKernel<ir::NeighbourSum, neighbourSum>(kName); }

}  // namespace weft::cpu

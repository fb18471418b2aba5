#include "ir/nn/normalize.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/simd/channels.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// The most terms that a float can add in turn, within the bound on the error of a sum.
constexpr int64_t kNarrowWindow = 15;

/// `padded` is a row between zeros, so that the window of channel c starts at c.
template <class F>
void sumNarrowWindows(const F* padded, int64_t channels, int64_t width, F* out) {
  for (int64_t c = 0; c < channels; c += 2 * kChannelsAtOnce<F>) {
    Channels<F> low{};
    Channels<F> high{};
    for (int64_t i = c; i < c + width; ++i) {
      low += loadChannels<F>(padded + i);
      high += loadChannels<F>(padded + i + kChannelsAtOnce<F>);
    }
    const std::array sums{low, high};
    std::memcpy(out + c, sums.data(), sizeof sums);
  }
}

// With a row cut into blocks as wide as the window, each window is the tail of one block and the
// head of the next. That costs the same at any radius and, unlike a running sum, never subtracts.
template <class F>
void sumWideWindows(const F* padded, int64_t channels, std::span<double> tails, F* out) {
  const int64_t width = std::ssize(tails);
  for (int64_t block = 0; block < channels; block += width) {
    double tail = 0;
    for (int64_t i = width - 1; i >= 0; --i) tails[i] = tail += padded[block + i];
    double head = 0;
    for (int64_t i = 0; i < std::min(width, channels - block); ++i) {
      out[block + i] = static_cast<F>(tails[i] + head);
      head += padded[block + width + i];
    }
  }
}

template <class F>
void sumNeighbours(const ir::NeighbourPlan& sum, Inputs inputs, HostBuffer& result) {
  if (result.size() == 0) return;
  const int64_t channels = sum.channels;
  const int64_t width = 2 * sum.radius + 1;
  const F* in = inputs[0].host().data<F>();
  F* out = result.data<F>();
  parallelFor(result.size() / channels, channels, [&](int64_t begin, int64_t end) {
    const ScratchArray<F> padded(channels + 2 * width + 8);
    const ScratchArray<F> sums(channels + 8);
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

void neighbourSum(const ir::NeighbourPlan& sum, Inputs inputs, HostBuffer& result) {
  (result.dtype() == DType::float32 ? sumNeighbours<float> : sumNeighbours<double>)(sum, inputs,
                                                                                    result);
}

}  // namespace

void registerNormalizeKernels() { addKernel<ir::NeighbourSum, neighbourSum>(kName); }

}  // namespace weft::cpu

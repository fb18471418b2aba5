// The geometry of a sliding window, for convolutions, pooling and dilation.
#pragma once

#include <weft/kernel.h>

#include <algorithm>

#include "base/shape.h"

namespace weft::ir {

/// The whole numbers in [begin, end). The end is never before the beginning.
struct IndexRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

/// One spatial axis. A tap is one of the window's `size` places on it.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< The padding.

  /// The index in the input that a tap reads for an output. It may be outside, in the padding.
  int64_t source(int64_t out, int64_t tap) const { return out * stride + tap * dilation - before; }

  /// The taps that read the input, not the padding, for this output.
  IndexRange tapsInside(int64_t out) const { return inside(source(out, 0), dilation, size); }

 private:
  IndexRange inside(int64_t first, int64_t step, int64_t count) const {
    const auto reaching = [&](int64_t index) {
      const int64_t distance = std::max<int64_t>(index - first, 0);
      return std::min(count, step == 1 ? distance : ceilDiv(distance, step));
    };
    return {reaching(0), reaching(input)};
  }
};

/// Whether the attribute `dataFormat`, which may be missing, puts the channels first.
bool hasChannelsFirst(std::string_view op, const Attrs& attrs);

/// A window over a batch with 1 to 3 spatial axes. Attributes: `pad`, and optionally `strides`,
/// `dilations`, `dimRoundingMode` and `dataFormat`. A window that doesn't fit gives no outputs.
/// Sizes, steps and padding are below 2^31, so that `source` can't overflow.
struct Window {
  /// `sizes` has one number for all spatial axes, or one for each.
  Window(std::string_view op, int spatialRank, const Shape& x, std::span<const int64_t> sizes,
         const Attrs& attrs);

  /// The output's shape in the input's format, once its size is known to be within the limit.
  Shape outputShape(std::string_view op, int64_t outChannels) const;

  int rank;  ///< The number of spatial axes.
  bool channelsFirst;
  int64_t batch;
  int64_t channels;
  /// Depth, height and width. The leading ones that the input lacks have length 1.
  std::array<WindowAxis, 3> axes;
};

}  // namespace weft::ir

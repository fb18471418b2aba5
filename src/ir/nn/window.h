// The geometry of a sliding window, for convolutions, pooling and dilation.
#pragma once

#include <weft/window.h>

#include <algorithm>

#include "base/shape.h"
#include "ir/op.h"

/// The fields of a definition that derives from `Sliding` and has more of its own.
#define WEFT_SLIDING_FIELDS(...) \
  WEFT_FIELDS(strides, required(pad), dilations, dimRoundingMode, dataFormat, __VA_ARGS__)

namespace weft {

constexpr Spellings<6> spellingsOf(DataFormat /*any*/) {
  return {"dataFormat", {"NHWC", "NCHW", "NWC", "NCW", "NDHWC", "NCDHW"}, 2};
}
constexpr Spellings<3> spellingsOf(RoundingMode /*any*/) {
  return {"dimRoundingMode", {"floor", "round", "ceil"}};
}

}  // namespace weft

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

  /// The outputs for which this tap does.
  IndexRange outputsInside(int64_t tap) const { return inside(source(0, tap), stride, output); }

 private:
  IndexRange inside(int64_t first, int64_t step, int64_t count) const {
    const auto reaching = [&](int64_t index) {
      const int64_t distance = std::max<int64_t>(index - first, 0);
      return std::min(count, step == 1 ? distance : ceilDiv(distance, step));
    };
    return {reaching(0), reaching(input)};
  }
};

/// A `Padding` as it was given. `Window` checks it.
struct WindowPadding {
  std::optional<std::string> kind;  ///< "valid" or "same", or nothing for the amounts.
  SmallVector<int64_t, 10> amounts;
};

void readAttr(const Attrs& attrs, std::string_view name, WindowPadding& value);
void writeAttr(Attrs& attrs, std::string_view name, const WindowPadding& value);

/// How a window slides: the base of each definition that has one.
struct Sliding {
  Ints strides{1};
  WindowPadding pad;
  Ints dilations{1};
  std::optional<RoundingMode> dimRoundingMode;  ///< By default floor.
  DataFormat dataFormat = DataFormat::channelsLast;
  WEFT_FIELDS(strides, required(pad), dilations, dimRoundingMode, dataFormat)

  bool channelsFirst() const { return dataFormat == DataFormat::channelsFirst; }
};

/// A window over a batch with 1 to 3 spatial axes. One that doesn't fit gives no outputs.
/// Sizes, steps and padding are below 2^31, so that `source` can't overflow.
struct Window {
  /// `sizes` has one number for all spatial axes, or one for each.
  Window(std::string_view op, int spatialRank, const Shape& x, std::span<const int64_t> sizes,
         const Sliding& sliding);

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

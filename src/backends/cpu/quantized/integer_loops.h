// The vector code around the integer tiles, for each SIMD target.
#pragma once

#include "backends/cpu/quantized/tiles/tile.h"
#include "ir/nn/window.h"

namespace weft::cpu {

/// Images of bytes with their channels last. A patch is what the window covers for one output
/// pixel. The rows of a matrix are the patches of a window of one pixel.
struct ByteImages {
  const uint8_t* x;
  std::array<ir::WindowAxis, 3> axes;
  int64_t pixelStep;
  int64_t channels;  ///< Those of each pixel that a patch takes.
  uint8_t zero;      ///< What the padding holds.

  int64_t taps() const { return axes[0].size * axes[1].size * axes[2].size; }
};

/// What turns a block's sums into results, for each of its columns:
///   (sum + offset - zero * the sum of x's row) * scale + bias
struct alignas(64) ColumnTerms {
  std::array<int32_t, kSumColumns> offsets;
  std::array<int32_t, kSumColumns> zeros;
  std::array<float, kSumColumns> scales;
  std::array<float, kSumColumns> biases;
};

struct FinishedBlock {
  const int32_t* sums;
  const int32_t* rowSums;  ///< Null if all the zeros are 0.
  const ColumnTerms* terms;
  int64_t rows;
  int64_t columns;
  DType dtype;
  float low;  ///< For 8 bits, these two allow for the zero point and saturate.
  float high;
  int32_t yZero;
  void* out;
  int64_t outPitch;  ///< In elements.
};

/// Sums for some channels of a depthwise convolution, with both zero points taken off.
struct DepthwiseBlock {
  const uint8_t* const* taps;  ///< For each row, an even number of pixels.
  int64_t tapCount;            ///< Before that rounding up.
  int64_t rows;
  int64_t firstChannel;
  int64_t channels;
  bool xIsSigned;
  int32_t xZero;
  const uint8_t* weights;  ///< From the first channel on.
  int64_t weightsPitch;
  uint8_t weightsFlip;          ///< Makes them signed.
  const int32_t* weightsZeros;  ///< Of the signed ones.
  int32_t* sums;
};

/// Codes whose values are ((code ^ flip) - zero) * scale.
struct Addend {
  const uint8_t* codes;
  int32_t flip;
  float zero;
  float scale;
};

/// So many bytes after the last row of a gather may be read, or written over.
inline constexpr int64_t kGatherSlack = 64;

struct IntegerLoops {
  /// Copies patches into rows, with each byte's bits flipped by `flip`.
  void (*gather)(const ByteImages& images, ir::IndexRange patches, TermForm form, uint8_t flip,
                 uint8_t* out, int64_t pitch);
  /// Points to each tap of each patch, or else to `padding`, which also makes their number even.
  void (*findTaps)(const ByteImages& images, ir::IndexRange patches, const uint8_t* padding,
                   const uint8_t** taps);
  /// The sum of the first `depth` terms of each gathered row.
  void (*sumRows)(const uint8_t* x, int64_t pitch, int64_t rows, int64_t depth, TermForm form,
                  int32_t* sums);
  void (*sumDepthwise)(const DepthwiseBlock& block);
  void (*finish)(const FinishedBlock& block);
  /// `low`, `high` and `yZero` are as a `FinishedBlock`'s.
  void (*add)(Addend a, Addend b, ir::IndexRange elements, float low, float high, int32_t yZero,
              uint8_t* out);
  /// The least and the greatest of 0 and these. A NaN is both.
  std::array<float, 2> (*range)(const float* x, int64_t count);
  void (*quantize)(const float* x, int64_t count, float scale, float zero, uint8_t* out);
};

const IntegerLoops& integerLoops();

}  // namespace weft::cpu

// The two kinds of convolution over images that have quicker code than a contraction.
#pragma once

#include "backends/cpu/gemm/epilogue.h"
#include "backends/cpu/gemm/packing.h"
#include "ir/nn/window.h"

namespace weft::cpu {

/// A convolution on two spatial axes, none of whose tensors is empty.
struct PlaneConvolution {
  int64_t batch;
  ir::WindowAxis down;
  ir::WindowAxis across;
  int64_t channels;  ///< Of the input.
  /// Whether the taps are taken in reverse, as they are for the input's gradient.
  bool flipsFilter = false;
  TileEpilogue epilogue = {};
};

/// Whether `convolveDepthwise` and `depthwiseFilterGradient` take this window.
bool slidesDepthwise(const PlaneConvolution& conv);

void convolveDepthwise(const PlaneConvolution& conv, const float* x, const float* filter, float* y);
void depthwiseFilterGradient(const PlaneConvolution& conv, const float* x, const float* dy,
                             float* filter);

/// Tries Winograd's method, which needs 16 products for 2x2 outputs of a 3x3 window instead of 36.
/// It returns false if that is no gain here, if the filter is masked, or if an output is not
/// finite: the method would make NaN of an infinity.
bool convolveByWinograd(const PlaneConvolution& conv, const float* x, const MatrixStack& filter,
                        float* y);

}  // namespace weft::cpu

// The kinds of convolution over images that have quicker code than a contraction.
#pragma once

#include "backends/cpu/gemm/epilogue.h"
#include "backends/cpu/gemm/packing.h"
#include "ir/nn/conv.h"

namespace weft::cpu {

inline constexpr int64_t kMostDirectPixels = 128;

/// Whether `convolveDirectly` takes it: that needs no preparing, and runs on one thread.
bool isTiny(const ir::ConvPlan& conv);

void convolveDirectly(const ir::ConvPlan& conv, const float* x, const float* filter,
                      const TileEpilogue& epilogue, float* y);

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

/// Writes some rows, which are counted through the batch, on this thread.
void convolveDepthwise(const PlaneConvolution& conv, const float* x, const float* filter, float* y,
                       ir::IndexRange rows, ProgramRunner& program);

size_t depthwiseGradientScratch(const PlaneConvolution& conv);
void depthwiseFilterGradient(const PlaneConvolution& conv, const float* x, const float* dy,
                             float* filter, void* scratch);

/// Winograd's method, which needs 16 products for 2x2 outputs of a 3x3 window instead of 36.
class Winograd {
 public:
  static constexpr int64_t kPlanes = 16;

  /// Whether it is a gain here, and the filter is not known to be masked.
  static bool suits(const PlaneConvolution& conv, const MatrixStack& filter,
                    const KnownWeights& known);

  Winograd(const PlaneConvolution& conv, const MatrixStack& filter, const KnownWeights& known);

  size_t scratchBytes() const { return kept_ ? 0 : paddedBytes(planes_.bytes) + taps_.bytes; }

  /// Returns false if the filter is masked, or if an output is not finite: the method would make
  /// NaN of an infinity.
  bool run(const PlaneConvolution& conv, const float* x, const float* filter, float* y,
           void* scratch) const;

 private:
  /// Packs the filter into `taps`, and from there makes the planes.
  void spread(const PlaneConvolution& conv, const float* filter, float* taps, float* planes) const;

  MatrixStack filter_;
  PanelLayout taps_;
  PanelLayout planes_;
  KeptPanels kept_;
};

}  // namespace weft::cpu

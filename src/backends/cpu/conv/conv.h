// The kernel of a convolution and of its gradients. A few kinds of window have quicker ways than a
// contraction, which give the same NaNs and infinities.
#pragma once

#include "backends/cpu/conv/padded_filter_gradient.h"
#include "backends/cpu/conv/plane_conv.h"

namespace weft::cpu {

/// Winograd's method and stored padding may give up on the values that they meet, so the plain
/// contraction stands behind them, and leaves the packing to that rare run.
class ConvolutionKernel {
 public:
  ConvolutionKernel(const ir::ConvPlan& conv, Constants constants);

  size_t scratchBytes() const { return scratchBytes_; }
  bool reads(size_t input) const { return input != 1 || !contraction_ || contraction_->readsB(); }
  void run(Inputs inputs, Outputs outputs, void* scratch) const;

  /// For float32, with the first input and the result where they are given.
  void run(const float* a, Inputs inputs, const TileEpilogue& epilogue, float* out,
           void* scratch) const;

  /// Whether this is a convolution of images that gains nothing from having all its rows at once.
  static bool suitsRows(const ir::ConvPlan& conv);

  /// Whether it can `runRows`, as one that `suitsRows` mostly can if its filter is constant.
  bool runsByRows() const;

  /// Writes some rows of the images, which are counted through the batch, on this thread.
  void runRows(const float* x, Inputs inputs, const TileEpilogue& epilogue, float* y,
               ir::IndexRange rows, ProgramRunner& program) const;

 private:
  bool slides() const { return plane_ && !contraction_; }

  /// Returns false if it is left to the contraction.
  bool runQuickly(const float* a, const float* b, const TileEpilogue& epilogue, float* out,
                  void* scratch) const;

  const ir::ConvPlan& conv_;
  size_t scratchBytes_ = 0;
  bool isDirect_ = false;
  std::optional<PlaneConvolution> plane_;
  std::optional<Winograd> winograd_;
  std::optional<PaddedFilterGradient> padded_;
  std::optional<Contraction> contraction_;
};

}  // namespace weft::cpu

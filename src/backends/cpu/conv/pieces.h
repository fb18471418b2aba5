// A convolution and both its gradients are contractions. Each spatial axis is cut into segments
// whose windows overlap the input alike, and a piece is one segment of each axis. So the padding is
// never stored or multiplied, and neither are the gaps of a strided gradient.
#pragma once

#include "backends/cpu/gemm/contraction_plan.h"
#include "ir/nn/conv.h"

namespace weft::cpu {

/// How a part of a convolution lies in memory.
struct ConvLayout {
  /// `inner` is what one pixel, or one tap, takes.
  ConvLayout(const ir::Window& window, ir::ConvPart part, int64_t inner) : whole(inner) {
    for (int i = 2; i >= 0; --i) {
      const ir::WindowAxis& axis = window.axes[i];
      pitch[i] = whole;
      whole *= part == ir::ConvPart::x   ? axis.input
               : part == ir::ConvPart::y ? axis.output
                                         : axis.size;
    }
  }

  std::array<int64_t, 3> pitch;
  int64_t whole;  ///< One image, or the filter.
};

/// Those of the first input.
int64_t channelsRead(const ir::ConvPlan& conv);

/// The second input, as matrices.
MatrixStack weightsOf(const ir::ConvPlan& conv);

ContractionLayout contractionOf(const ir::ConvPlan& conv);

}  // namespace weft::cpu

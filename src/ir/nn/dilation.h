// The kernel behind grayscale dilation and its gradients.
#pragma once

#include "ir/nn/pool.h"

namespace weft::ir {

/// The largest of x + filter in each window. Inputs: x and the filter, both float32 or both int32.
/// Attributes: those of `Window`, and optionally `indexesIn`, which is "x" or "filter" and asks for
/// a second output: the flat index of each maximum in its image, or in the filter.
struct GrayscaleDilation {
  static constexpr std::string_view kName = "GrayscaleDilation";
  static constexpr std::string_view kOp = "dilation2d";
  GrayscaleDilation(const Arrays& inputs, const Attrs& attrs);

  Window window;
  Shape shape;
  Numbering numbering = Numbering::none;
};

}  // namespace weft::ir

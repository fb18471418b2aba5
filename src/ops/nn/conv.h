#pragma once

#include "ir/nn/conv.h"

namespace weft::ops {

/// Any convolution, or gradient of one, by way of the plain form that backends compute.
/// Inputs past the first two are those of an epilogue.
Tensor convolve(const ir::ConvKind& kind, Tensors inputs, Attrs attrs);

}  // namespace weft::ops

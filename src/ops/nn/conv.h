#pragma once

#include "eager/apply.h"
#include "ir/nn/conv.h"

namespace weft::ops {

/// Any convolution, or gradient of one, by way of the plain form that backends compute. Here the
/// channels may be first, and a depthwise filter may have a multiplier. Inputs past the first two
/// are those of an epilogue.
template <ir::ConvPart kResult>
Tensor convolve(const ir::Convolution<kResult>& op, TensorSpan inputs);

}  // namespace weft::ops

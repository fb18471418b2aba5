#pragma once

#include <weft/tensor.h>

namespace weft::onnx {

/// ONNX's Gather, in which a negative index counts from the end.
Tensor gatherAlong(const Tensor& x, const Tensor& indices, int axis);

/// ONNX's GatherElements.
Tensor gatherElements(const Tensor& x, const Tensor& indices, int axis);

}  // namespace weft::onnx

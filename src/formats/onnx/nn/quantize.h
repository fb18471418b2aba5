// What ONNX's quantized ops and those of com.microsoft share. A zero point or a bias may be left
// out.
#pragma once

#include <weft/tensor.h>

#include "formats/onnx/file/element_type.h"
#include "ir/quantized/small_weights.h"

namespace weft::onnx {

Tensor lessZeroPoint(const Tensor& x, const Tensor& zero);
Tensor plusBias(const Tensor& y, const Tensor& bias);

/// The nearest integer to a number of steps, which then saturates.
Tensor quantizedTo(const ElementType& type, const Tensor& steps, const Tensor& zero);

/// The uint8 values, their scale and their zero point.
Tensors quantizedByRange(const Tensor& x);

Tensor dequantizedBlocks(const ir::BlockCoding& coding, const Tensor& codes, const Tensor& scales,
                         const Tensor& zeros);

/// The exact product, as int32.
Tensor integerProduct(const Tensor& a, const Tensor& b, const Tensor& zeroA, const Tensor& zeroB);

}  // namespace weft::onnx

#pragma once

#include <weft/tensor.h>

namespace weft::onnx {

/// alpha * x + beta, held within [0, 1].
Tensor hardSigmoid(const Tensor& x, double alpha, double beta);

}  // namespace weft::onnx

// The activations that several domains have.
#pragma once

#include <weft/tensor.h>

namespace weft::onnx {

Tensor gelu(const Tensor& x);

/// GELU by way of tanh.
Tensor approximateGelu(const Tensor& x);

Tensor hardSigmoid(const Tensor& x, double alpha, double beta);

}  // namespace weft::onnx

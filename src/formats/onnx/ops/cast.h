#pragma once

#include <weft/tensor.h>

#include "formats/onnx/file/element_type.h"

namespace weft::onnx {

/// x, rounded to a float of 4 or 8 bits, in the dtype that holds those. It reads x's values.
Tensor toMinifloat(const Tensor& x, const ElementType& type, bool saturates);

}  // namespace weft::onnx

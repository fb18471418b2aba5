// Copying a tensor's values from and to JavaScript, where a later write can't reach the tensor.
#pragma once

#include <weft/tensor.h>

#include "js.h"

namespace weft::addon {

/// A numeric tensor of rank 1, from the first of these bytes.
Tensor copyIn(std::span<const std::byte> bytes, DType dtype, int64_t size);

/// Computes a numeric tensor, and copies it to the first of these bytes.
void copyOut(const Tensor& tensor, std::span<std::byte> bytes);

/// A string tensor of rank 1 from an array of Uint8Arrays, and back.
Tensor copyStringsIn(const Js& js, napi_value array);
napi_value copyStringsOut(const Js& js, const Tensor& tensor);

}  // namespace weft::addon

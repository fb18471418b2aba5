// Copying a tensor's values from and to JavaScript, where a later write can't reach the tensor.
#pragma once

#include <weft/tensor.h>

#include "js.h"

namespace weft::addon {

/// A numeric tensor of rank 1, from the first of these bytes.
Tensor copyIn(std::span<const std::byte> bytes, DType dtype, int64_t size);

/// Computes a numeric tensor, and copies it to the first of these bytes.
void copyOut(const Tensor& tensor, std::span<std::byte> bytes);

/// A string tensor of rank 1, from its strings end to end and the length of each.
Tensor copyStringsIn(std::span<const char> joined, std::span<const double> lengths);

/// A Uint8Array of a tensor's strings, end to end. It fills in their lengths.
napi_value copyStringsOut(const Js& js, const Tensor& tensor, std::span<double> lengths);

}  // namespace weft::addon

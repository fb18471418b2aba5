// Copying a tensor's values from and to JavaScript, where a later write can't reach the tensor.
#pragma once

#include <weft/tensor.h>

#include "js.h"

namespace weft::addon {

/// A tensor of rank 1 from a typed array, or for strings from an array of Uint8Arrays.
Tensor copyIn(const Js& js, napi_value values, DType dtype);

/// Fills a typed array that has exactly the bytes of a numeric tensor.
void copyOut(const Js& js, const Tensor& tensor, napi_value typedArray);

/// An array with a Uint8Array for each element of a string tensor.
napi_value copyStringsOut(const Js& js, const Tensor& tensor);

}  // namespace weft::addon

// Products of vectors and matrices. They take float32, complex64, or int32, which wraps.
#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft {

/// The matrix product over the last two axes. The axes before them broadcast.
Tensor matMul(const Tensor& a, const Tensor& b, bool transposeA = false, bool transposeB = false);

/// The product of two vectors or matrices, summed over a's last axis and b's first.
Tensor dot(const Tensor& a, const Tensor& b);

/// The matrix of the products of each element of one vector with each of another.
Tensor outerProduct(const Tensor& a, const Tensor& b);

/// Transposes, sums and takes diagonals of one tensor, by an equation such as "ij->j" or "ii->i".
Tensor einsum(std::string_view equation, const Tensor& a);

/// Multiplies two tensors by an equation such as "bij,bjk->bik", and sums over the letters that the
/// result lacks. As in NumPy, "..." stands for any number of axes, which broadcast.
Tensor einsum(std::string_view equation, const Tensor& a, const Tensor& b);

}  // namespace weft

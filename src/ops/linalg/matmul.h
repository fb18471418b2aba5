#pragma once

#include <weft/tensor.h>

#include "ir/linalg/matmul.h"

namespace weft::ops {

/// The two factors of a product, in the dtype that it takes.
std::array<Tensor, 2> promotedFactors(std::string_view op, const Tensor& a, const Tensor& b);

/// A product of matrices that stands for one with vectors. As in NumPy, a vector on the left is a
/// row and one on the right a column, whether it is transposed or not, and the result lacks that
/// axis.
struct MatrixFactors {
  MatrixFactors(std::string_view op, const Tensor& a, const Tensor& b, const ir::MatMul& asked);

  /// Gives the missing axes to a tensor that broadcasts with the result.
  Tensor withAxes(Tensor x) const;
  Tensor withoutAxes(Tensor x) const;

  std::array<Tensor, 2> factors;
  bool isRow;
  bool isColumn;
  ir::MatMul product;
};

}  // namespace weft::ops

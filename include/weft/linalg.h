// Linear algebra. A tensor of rank above 2 is a batch of the matrices on its last two axes.
#pragma once

#include <weft/tensor.h>

namespace weft::linalg {

#include <weft/ops/linalg.def>

/// The rows of one matrix, made orthonormal in turn. There may be no more rows than columns.
/// A row that depends on those before it becomes some unit vector at right angles to them.
Tensor gramSchmidt(const Tensor& xs);
inline Tensor gramSchmidt(std::initializer_list<Literal> xs) { return gramSchmidt(Tensor(xs)); }

/// The same for a list of vectors.
Tensors gramSchmidt(const Tensors& xs);

}  // namespace weft::linalg

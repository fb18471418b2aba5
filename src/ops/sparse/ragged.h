// What the ragged ops share with the sparse ones.
//
// Both only move rows of values. Run on the rows' numbers instead, such a kernel tells where each
// row of its result came from, and then its gradient is that of `gather`.
#pragma once

#include <weft/tensor.h>

namespace weft::ops {

/// A number in the dtype of some values, since a bare one is float32. The kernel refuses the rest.
Tensor inDType(DType dtype, const Tensor& x);

/// The gradient of `gather(values, sources)`.
Tensor gradientOfRows(const Tensor& values, const Tensor& sources, const Tensor& dy);

/// The same where a source just past the last row is a default: the gradients of both.
std::array<Tensor, 2> gradientsOfRowsAndDefault(const Tensor& values, const Tensor& sources,
                                                const Tensor& dy);

}  // namespace weft::ops

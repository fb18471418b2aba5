// Tensors whose elements are in a `Weight`, and so may give way to a transposed or packed copy.
#pragma once

#include <weft/tensor.h>

#include "base/memory/weight.h"
#include "ir/arrange/view.h"

namespace weft::runtime {

/// An equal tensor, which is a weight if `x` is large, of numbers and stored in main memory. That
/// saves memory only once nothing holds `x`.
Tensor asWeight(const Tensor& x);

/// Null if it is no weight. It lives as long as the tensor.
const Weight* weightIn(const Tensor& x);

/// A weight's elements in another order, as a weight that they are restored from when next needed.
Tensor rearranged(const Weight& original, const ir::View& permutation);

}  // namespace weft::runtime

#pragma once

#include <weft/tensor.h>

namespace weft {

/// `x[subscripts]`.
Tensor subscripted(const Tensor& x, std::span<const Subscript> subscripts);

}  // namespace weft

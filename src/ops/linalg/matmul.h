#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft::ops {

/// The two factors of a product, in the dtype that it takes: int32 or float32.
std::array<Tensor, 2> promotedFactors(std::string_view op, const Tensor& a, const Tensor& b);

}  // namespace weft::ops

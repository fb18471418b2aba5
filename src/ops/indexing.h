#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft {

/// The vector of the rows that `kernel::Coordinates` name. One out of range is an error of `op`'s.
Tensor flattenIndices(std::string_view op, const Tensor& indices, const Shape& table);

}  // namespace weft

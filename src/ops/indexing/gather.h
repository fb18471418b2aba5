#pragma once

#include <weft/create.h>

#include <string_view>

namespace weft {

/// 0, 1, 2 and so on, as `count` int32 numbers.
inline Tensor indicesBelow(int64_t count) {
  return range(0, static_cast<double>(count), 1, DType::int32);
}

/// The vector of the rows that `ir::Coordinates` name. One out of range is an error of `op`'s.
Tensor flattenIndices(std::string_view op, const Tensor& indices, const Shape& table);

}  // namespace weft

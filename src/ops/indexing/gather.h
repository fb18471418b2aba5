#pragma once

#include <weft/create.h>

namespace weft {

/// 0, 1, 2 and so on, as `count` int32 numbers.
inline Tensor indicesBelow(int64_t count) {
  return range(0, static_cast<double>(count), 1, DType::int32);
}

}  // namespace weft

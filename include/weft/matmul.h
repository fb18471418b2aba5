// Products of vectors and matrices. They take float32, complex64, or int32, which wraps.
#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft {

#include <weft/ops/matmul.def>

}  // namespace weft

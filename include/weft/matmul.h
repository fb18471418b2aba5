// Products of vectors and matrices. They take floats, complex64, or integers, which wrap.
#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft {

#include <weft/ops/matmul.def>

}  // namespace weft

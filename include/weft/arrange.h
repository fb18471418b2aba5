// Ops that move elements without changing them. They take every dtype unless they say otherwise.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/arrange.def>

}  // namespace weft

// Ops that fold axes away: one, several, or by default all. `keepDims` leaves them with length 1.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/reduce.def>

}  // namespace weft

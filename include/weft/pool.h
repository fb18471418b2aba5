// Ops that summarise each channel under a sliding window. x is [batch, height, width, channels], or
// in 3D [batch, depth, height, width, channels], with or without the batch. Padding takes no part.
#pragma once

#include <weft/tensor.h>
#include <weft/window.h>

namespace weft {

#include <weft/ops/pool.def>

}  // namespace weft

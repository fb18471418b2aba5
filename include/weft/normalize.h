// Ops that rescale a tensor by statistics of its own, or by given ones. The result is float32.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/normalize.def>

}  // namespace weft

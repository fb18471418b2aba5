// Random tensors. A seed gives the same numbers on every backend and any number of threads, though
// not those that tfjs draws from it. Without a seed each call differs.
#pragma once

#include <weft/tensor.h>

#include <functional>
#include <optional>

namespace weft {

#include <weft/ops/random.def>

}  // namespace weft

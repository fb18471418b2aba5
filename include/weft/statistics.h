// Summaries of a tensor. As in a reduction, they are over one axis, several, or by default all.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/statistics.def>

}  // namespace weft

// Running totals along one axis. bool is counted as int32, and integers wrap.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/scan.def>

}  // namespace weft

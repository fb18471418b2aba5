#pragma once

#include "backends/cpu/reduce/reducer.h"

namespace weft::cpu {

/// For int64 or float64.
Reducer findWideReducer(Reduction::Kind kind, DType dtype);

}  // namespace weft::cpu

// `mod`, `floorDiv` and comparisons of an int32 with a float32. Past 2^24 float32 would round the
// integer, so where the float is a whole number they are done in int32.
#pragma once

#include "ops/elementwise/elementwise.h"

namespace weft {

/// Whether this is such an op, on one operand of each of those dtypes.
bool mixesWholeNumbers(const OpInfo& info, Operands operands);

/// Its result. A bare whole number counts as an int32; beside any other float it is float32 or
/// bool.
Tensor onWholeNumbers(const OpInfo& info, Operands operands);

}  // namespace weft

// `mod`, `floorDiv` and comparisons of an integer with a float that would round it, as float32 does
// past 2^24. Where the float is a whole number, they are done in the integer's dtype.
#pragma once

#include "ops/elementwise/elementwise.h"

namespace weft {

/// Whether this is such an op, on such operands.
bool mixesWholeNumbers(const OpInfo& info, Operands operands);

/// Its result. A bare whole number counts as an integer; beside any other float it is a float or
/// bool.
Tensor onWholeNumbers(const OpInfo& info, Operands operands);

}  // namespace weft

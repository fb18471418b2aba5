// Running a row of the op table.
#pragma once

#include <weft/tensor.h>

#include "eager/deferral/deferral.h"
#include "eager/rules.h"

namespace weft {

/// Checks the operands, promotes them, computes or defers the result, and records it on the tape.
Tensor elementwise(Op op, Operands operands);

/// A row as an op, whose inputs are its operands.
ir::OpRef rowOp(Op op);

/// A row that takes complex64, on operands of that dtype, in terms of their parts.
Tensor complexElementwise(Op op, Operands operands);

/// A constant scalar of any numeric dtype.
Tensor constant(ExactNumber value, DType dtype);

}  // namespace weft

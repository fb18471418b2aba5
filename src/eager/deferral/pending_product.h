// A large product or convolution on the CPU waits, so that the element-wise ops that follow it can
// run as its epilogue.
#pragma once

#include "eager/deferral/fusion.h"
#include "eager/rules.h"

namespace weft {

/// Checks the op and adds its result, which is computed when it is needed. It returns false for any
/// other op, and where there would be no gain.
bool tryPutOffProduct(const Backend& backend, ir::OpRef op, TensorSpan inputs, Results& results);

bool isPendingProduct(const Expression& expression);

/// Stores the only output, if the program reads a pending product that nothing else can.
bool tryComputeAsEpilogue(const Fusion& fusion);

}  // namespace weft

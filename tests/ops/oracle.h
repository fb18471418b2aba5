// Asks tfjs, in a Node process, for the values that a call should give.
#pragma once

#include "table/reference.h"

namespace weft::test {

/// The tensors that a JavaScript expression of `tf` and `x` gives. A complex one comes as two: its
/// real and its imaginary part. Throws if the expression does.
Refs askTfjs(const std::string& expression, const Refs& x);

/// The same tensors as arrays of doubles, and complex ones likewise in two parts.
Refs refsOf(const Tensors& tensors);

/// Each complex tensor replaced by its two parts.
Tensors inParts(const Tensors& tensors);

}  // namespace weft::test

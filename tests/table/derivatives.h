// Gradients against finite differences of the reference, which computes in double.
#pragma once

#include "table/row.h"

namespace weft::test {

/// Expects the first or second derivative along random directions to match. Returns false, having
/// expected nothing, if the sample is on a kink or outside the op's domain.
bool checkDerivative(const Case& sample, int order, Random& random);

}  // namespace weft::test

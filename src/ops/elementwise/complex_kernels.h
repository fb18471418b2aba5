// Products and running totals of complex64, in terms of the real kernels and element-wise ops.
#pragma once

namespace weft::ops {

/// After the kernels for real numbers, and their gradients.
void registerComplexKernels();

}  // namespace weft::ops

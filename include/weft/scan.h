// Running totals along one axis. bool is counted as int32, and int32 wraps.
#pragma once

#include <weft/tensor.h>

namespace weft {

struct ScanOptions {
  bool exclusive = false;  ///< Leaves each element out of its own total.
  bool reverse = false;    ///< Starts at the far end of the axis.
};

/// The running sums. Each float sum is within 1e-6 of the sum of its terms' magnitudes.
Tensor cumsum(const Tensor& x, int axis = 0, const ScanOptions& options = {});

/// The running products. The gradient is right where x has zeros too.
Tensor cumprod(const Tensor& x, int axis = 0, const ScanOptions& options = {});

}  // namespace weft

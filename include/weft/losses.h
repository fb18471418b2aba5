// Losses, which compare predictions with labels of the same shape. They take any real dtype, and
// give float32.
#pragma once

#include <weft/tensor.h>

namespace weft::losses {

/// How the weighted losses become one number. A mean over nothing is NaN, and over no weight 0.
enum class Reduction : uint8_t {
  none,                 ///< They are left apart.
  mean,                 ///< Their sum, over the sum of their weights.
  sum,                  ///< Their sum.
  sumByNonzeroWeights,  ///< Their sum, over the number of them whose weight isn't 0.
};

#include <weft/ops/losses.def>

}  // namespace weft::losses

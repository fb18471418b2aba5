// Ops that rank, find and count elements. To them NaN equals NaN and is above every number, and
// -0 equals 0.
#pragma once

#include <weft/tensor.h>

#include <string_view>

namespace weft {

#include <weft/ops/search.def>

namespace math {

/// How often each label (the row) comes with each prediction (the column), as int32. Both are
/// vectors, and are cast to int32. A pair with a class out of range is left out.
Tensor confusionMatrix(const Tensor& labels, const Tensor& predictions, int64_t numClasses);

}  // namespace math
}  // namespace weft

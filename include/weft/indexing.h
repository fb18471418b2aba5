// Ops that read and write elements under a mask, or at indices of any integer dtype. A row of
// indices, along their last axis, names a slice by its place on the first axes; one out of range is
// an error.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/indexing.def>

}  // namespace weft

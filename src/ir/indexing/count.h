// The kernel that tells equal slices from unequal ones.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// Input: x, real or string, as [outer, length, inner]. Attribute: `axis`. Outputs, both int32:
/// where each distinct slice first comes, and which of those each slice equals. NaN equals NaN.
struct DistinctSlices {
  static constexpr std::string_view kName = "DistinctSlices";
  DistinctSlices(const Arrays& inputs, const Attrs& attrs);

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace weft::ir

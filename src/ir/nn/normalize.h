// The one step of local response normalization that is not element-wise.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// For each float32 element, the sum of those within `depthRadius` of it along the last axis.
/// Being neighbours is mutual, so this is its own gradient.
struct NeighbourSum {
  static constexpr std::string_view kName = "NeighbourSum";
  NeighbourSum(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  int64_t channels;
  int64_t radius;  ///< At most `channels`.
};

}  // namespace weft::ir

// Kernels that write slices where int32 indices say.
#pragma once

#include "ir/indexing/gather.h"

namespace weft::ir {

/// Inputs: x and the segment ids. Attributes: `numSegments`, and `batchDims`, the number of first
/// axes along which each place has segments of its own.
struct SegmentSum : IndexedSlices {
  static constexpr std::string_view kName = "UnsortedSegmentSum";
  SegmentSum(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
};

/// A matrix [length, inner] with some rows replaced; of two updates to a row the last wins.
/// Inputs: the matrix or a scalar to fill it with, the rows [count], and the updates
/// [count, inner]. Attribute: `length`.
struct ReplaceRows : IndexedSlices {
  static constexpr std::string_view kName = "ReplaceRows";
  ReplaceRows(const Arrays& inputs, const Attrs& attrs);

  /// The second input's values, once none is out of range. A backend has to call it.
  std::span<const int32_t> checkedRows(const HostBuffer& rows) const;

  Shape shape;
};

}  // namespace weft::ir

// Kernels that take int32 indices.
#pragma once

#include <weft/kernel.h>

namespace weft::kernel {

/// A table [batches, outer, length, inner], indices [batches, count], and the slices
/// [batches, outer, count, inner] that they name. Attributes: `axis` and `batchDims`.
struct Lookup {
  Lookup(const Shape& table, const Array& indices, const Attrs& attrs);

  /// Throws if an index is out of range. It needs their values, so a backend has to call it.
  void checkIndices(const HostBuffer& indices) const;

  Shape slices;
  int64_t batches;
  int64_t outer;
  int64_t length;
  int64_t count;
  int64_t inner;
};

/// Inputs: the table and the indices.
struct Gather : Lookup {
  static constexpr std::string_view kName = "GatherV2";
  Gather(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
};

/// Gather's gradient: a table in which each float32 slice is added at its index.
/// Inputs: the slices and the indices. A further attribute, `shape`, is the table's.
struct GatherGrad : Lookup {
  static constexpr std::string_view kName = "GatherV2Grad";
  GatherGrad(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
};

}  // namespace weft::kernel

// Kernels that take or give int32 indices.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// Throws unless the length and places of this axis fit in an int32.
void expectIndexable(std::string_view op, const Shape& shape, int axis);

/// A table [batches, outer, length, inner], indices [batches, count], and the slices
/// [batches, outer, count, inner] that they name.
struct IndexedSlices {
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t length = 0;
  int64_t count = 0;
  int64_t inner = 1;
};

/// Those of a gather. Attributes: `axis` and `batchDims`.
struct Lookup : IndexedSlices {
  Lookup(const Shape& table, const Array& indices, const Attrs& attrs);

  /// Throws if an index is out of range. It needs their values, so a backend has to call it.
  void checkIndices(const HostBuffer& indices) const;

  Shape slices;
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

/// Indices [..., depth] that name slices of a table by their place on its first `depth` axes.
/// Taken as a matrix [rows, inner], the table has one row for each such slice.
struct Coordinates {
  Coordinates(std::string_view op, const Shape& table, const Shape& indices, DType dtype);

  Shape slices;
  int depth;
  int64_t count;
  int64_t rows;
  int64_t inner;
};

/// The vector of the rows that coordinates name. One out of range is an error.
/// Input: the indices. Attributes: the table's `shape`, and the `op` to name in errors.
struct FlattenIndices {
  static constexpr std::string_view kName = "FlattenIndices";
  FlattenIndices(const Arrays& inputs, const Attrs& attrs);

  std::string op;
  Shape table;
  Coordinates coordinates;
  Shape shape;
};

/// The coordinates [count, rank] of the true elements of its bool input.
struct TrueIndices {
  static constexpr std::string_view kName = "TrueIndices";
  TrueIndices(const Arrays& inputs, const Attrs& attrs);

  Shape condition;
};

}  // namespace weft::ir

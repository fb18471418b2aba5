// Ops that read slices where indices say, or that give indices.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// Throws unless the length and places of this axis fit in an int32.
void expectIndexable(std::string_view op, const Shape& shape, int axis);

/// Calls `f` with a typed pointer to the elements of an int32 or int64 buffer.
template <class F>
void withIndices(const HostBuffer& indices, const F& f) {
  if (indices.dtype() == DType::int64) return f(indices.data<int64_t>());
  f(indices.data<int32_t>());
}

/// A table [batches, outer, length, inner], indices [batches, count], and the slices
/// [batches, outer, count, inner] that they name.
struct IndexedSlices {
  enum class Refuses : uint8_t { outOfRange, negative, none };

  /// Throws if an index is one that it refuses. That takes their values, so a kernel has to call
  /// it.
  void checkIndices(const HostBuffer& indices) const;

  TensorType result;
  std::string_view op;  ///< What a kernel's error is about.
  Refuses refuses = Refuses::outOfRange;
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t length = 0;
  int64_t count = 0;
  int64_t inner = 1;
};

struct GatherV2 {
  static constexpr Schema kSchema{"GatherV2", "gather", "x* indices"};
  int64_t axis = 0;
  int64_t batchDims = 0;
  WEFT_FIELDS(axis, batchDims)
  IndexedSlices infer(Types inputs) const;
};

/// A gather's gradient: a table of `shape`, in which each slice is added at its index.
struct GatherV2Grad {
  static constexpr Schema kSchema{"GatherV2Grad", "gather", "dy indices"};
  GatherV2 gather;
  Shape shape;
  WEFT_FIELDS(gather.axis, gather.batchDims, required(shape))
  IndexedSlices infer(Types inputs) const;
};

/// Indices [..., depth] that name slices of a table by their place on its first `depth` axes.
/// Taken as a matrix [rows, inner], the table has one row for each such slice.
struct Coordinates {
  Coordinates(std::string_view function, const Shape& shape, const TensorType& given);

  /// Writes the rows of the slices in [begin, end) to those places of `out`, or throws if a
  /// coordinate is out of range.
  void flatten(const HostBuffer& indices, int64_t begin, int64_t end, int32_t* out) const;

  TensorType result;  ///< The row of each slice.
  std::string_view op;
  Shape table;
  Shape slices;
  int depth;
  int64_t count;
  int64_t rows;
  int64_t inner;
};

/// The rows that coordinates name in a table of `shape`. One out of range is an error of `op`'s.
struct FlattenIndices {
  static constexpr Schema kSchema{"FlattenIndices", "FlattenIndices", "indices"};
  std::string op;
  Shape shape;
  WEFT_FIELDS(required(op), required(shape))
  Coordinates infer(Types inputs) const { return {op, shape, inputs[0]}; }
};

/// The coordinates [count, rank] of the true elements.
struct TrueIndices {
  static constexpr Schema kSchema{"TrueIndices", "where", "condition"};
  TensorType infer(Types inputs) const;
};

struct GatherNd {
  static constexpr Schema kSchema{"GatherNd", "gatherND", "params* indices"};
};

struct OneHot {
  static constexpr Schema kSchema{"OneHot", "oneHot", "indices"};
  int64_t depth = 0;
  ExactNumber onValue = 1;
  ExactNumber offValue = 0;
  DType dtype = DType::int32;
  WEFT_FIELDS(required(depth), required(onValue), required(offValue), required(dtype))
};

}  // namespace weft::ir

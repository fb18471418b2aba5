// Ops that write slices where indices say.
#pragma once

#include "ir/indexing/gather.h"

namespace weft::ir {

/// Each place on the first `batchDims` axes has segments of its own. An integer sum that doesn't
/// fit is an error.
struct UnsortedSegmentSum {
  static constexpr Schema kSchema{"UnsortedSegmentSum", "unsortedSegmentSum", "x segmentIds"};
  int64_t numSegments = 0;
  int64_t batchDims = 0;
  WEFT_FIELDS(required(numSegments), batchDims)
  IndexedSlices infer(Types inputs) const;
};

/// The same, but a negative id is an error, and the kernel's errors are about `op`.
struct BinSum : UnsortedSegmentSum {
  static constexpr Schema kSchema{"BinSum", "BinSum", "x segmentIds"};
  std::string op;
  WEFT_FIELDS(required(numSegments), batchDims, required(op))
  IndexedSlices infer(Types inputs) const;
};

/// A matrix [length, inner], or a scalar to fill it with, in which the rows [count] are replaced by
/// the updates [count, inner]. Of two updates to a row the last wins.
struct ReplaceRows {
  static constexpr Schema kSchema{"ReplaceRows", "ReplaceRows", "matrix* rows updates*"};
  int64_t length = 0;
  WEFT_FIELDS(required(length))
  IndexedSlices infer(Types inputs) const;
};

struct ScatterNd {
  static constexpr Schema kSchema{"ScatterNd", "scatterND", "indices updates"};
  Shape shape;
  WEFT_FIELDS(required(shape))
};

struct TensorScatterUpdate {
  static constexpr Schema kSchema{"TensorScatterUpdate", "tensorScatterUpdate",
                                  "tensor* indices updates*"};
};

struct SparseToDense {
  static constexpr Schema kSchema{"SparseToDense", "sparseToDense",
                                  "sparseIndices sparseValues* defaultValue*"};
  Shape outputShape;
  WEFT_FIELDS(required(outputShape))
};

}  // namespace weft::ir

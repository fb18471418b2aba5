// Ops on sparse tensors: indices [count, rank], values [count], and a dense shape [rank].
#pragma once

#include "ir/sparse/ragged.h"

namespace weft::ir {

/// Its results are the indices, the values, which rows were empty, and where each value went.
struct SparseFillEmptyRows {
  static constexpr Schema kSchema{"SparseFillEmptyRows", "sparseFillEmptyRows",
                                  "indices values* denseShape defaultValue*"};
  Unplanned<SparseFillEmptyRows> infer(Types inputs) const;
};

/// The new shape may have a -1. The results are the indices and the dense shape.
struct SparseReshape {
  static constexpr Schema kSchema{"SparseReshape", "sparseReshape",
                                  "inputIndices inputShape newShape"};
  Unplanned<SparseReshape> infer(Types inputs) const;
};

TensorType sparseSegmentsType(std::string_view op, Types inputs);

/// The indices are of some rows of the data, and their segment ids are sorted.
struct SparseSegmentSum {
  static constexpr Schema kSchema{"SparseSegmentSum", "sparseSegmentSum",
                                  "data indices segmentIds"};
  TensorType infer(Types inputs) const { return sparseSegmentsType(kSchema.function, inputs); }
};

struct SparseSegmentMean {
  static constexpr Schema kSchema{"SparseSegmentMean", "sparseSegmentMean",
                                  "data indices segmentIds"};
  TensorType infer(Types inputs) const { return sparseSegmentsType(kSchema.function, inputs); }
};

}  // namespace weft::ir

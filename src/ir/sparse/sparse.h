// Kernels on sparse tensors. Their shapes depend on data, so their definitions read the inputs, and
// point into them. tfjs's tests pin the texts of many of their errors.
#pragma once

#include "ir/sparse/ragged.h"

namespace weft::ir {

/// Inputs: indices [count, rank], values [count], the dense shape [rank] and a scalar default.
/// Outputs: the indices, the values, which rows were empty, and where each given value went.
struct SparseFillEmptyRows {
  static constexpr std::string_view kName = "SparseFillEmptyRows";
  static constexpr std::string_view kOp = "sparseFillEmptyRows";
  SparseFillEmptyRows(const Arrays& inputs, const Attrs& attrs);

  Int32Span indices;
  int64_t count;
  int64_t rank;
  int64_t rows;
};

/// Inputs: indices [count, rank], the dense shape [rank] and a new one, which may have a -1.
/// Outputs: the indices and the dense shape.
struct SparseReshape {
  static constexpr std::string_view kName = "SparseReshape";
  static constexpr std::string_view kOp = "sparseReshape";
  SparseReshape(const Arrays& inputs, const Attrs& attrs);

  Int32Span indices;
  int64_t count;
  /// Nothing of these shapes is stored, so they may have up to 2^63 - 1 elements.
  Shape from;
  Shape to;
};

/// Inputs: float32 or int32 data, the indices of some of its rows, and their sorted segment ids.
struct SparseSegments {
  SparseSegments(const Arrays& inputs, bool mean);

  Int32Span indices;
  Int32Span segmentIds;
  bool isMean;
  Shape shape;
};

struct SparseSegmentSum : SparseSegments {
  static constexpr std::string_view kName = "SparseSegmentSum";
  SparseSegmentSum(const Arrays& inputs, const Attrs& /*attrs*/) : SparseSegments(inputs, false) {}
};

struct SparseSegmentMean : SparseSegments {
  static constexpr std::string_view kName = "SparseSegmentMean";
  SparseSegmentMean(const Arrays& inputs, const Attrs& /*attrs*/) : SparseSegments(inputs, true) {}
};

}  // namespace weft::ir

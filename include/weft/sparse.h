// Sparse tensors and sums over chosen rows. A sparse tensor is three tensors: indices [count,
// rank], values [count], and the shape [rank] of the dense tensor that they stand for. Indices may
// be given in any integer dtype, and come back as int32.
#pragma once

#include <weft/tensor.h>

namespace weft::sparse {

struct FilledRows {
  Tensor outputIndices;
  Tensor outputValues;
  Tensor emptyRowIndicator;  ///< For each row, whether it was empty.
  Tensor reverseIndexMap;    ///< For each of the given values, its place in `outputValues`.
};

/// A sparse tensor in the order of its rows, with `defaultValue` first in each row that was empty.
/// The default is a scalar, and is cast to the values' dtype.
FilledRows sparseFillEmptyRows(const IndexTensor& indices, const Tensor& values,
                               const IndexTensor& denseShape, const Tensor& defaultValue);

struct Reshaped {
  Tensor outputIndices;
  Tensor outputShape;
};

/// The indices and shape of a sparse tensor after `reshape`. One length may be -1.
Reshaped sparseReshape(const IndexTensor& inputIndices, const IndexTensor& inputShape,
                       const Shape& newShape);

/// Row s of the result sums the rows `indices[i]` of `data` for which `segmentIds[i]` is s. The ids
/// are sorted, and one that is skipped gives zeros. An integer sum that doesn't fit is an error.
Tensor sparseSegmentSum(const Tensor& data, const IndexTensor& indices,
                        const IndexTensor& segmentIds);

/// As `sparseSegmentSum`, with each sum divided by its number of rows. One of integers truncates.
Tensor sparseSegmentMean(const Tensor& data, const IndexTensor& indices,
                         const IndexTensor& segmentIds);

}  // namespace weft::sparse

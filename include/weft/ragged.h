// Ragged tensors, whose rows differ in length. One is its values, and splits for each ragged
// axis, outermost first: row i runs from `splits[i]` to `splits[i + 1]` in the level below.
// Splits and indices may be given in any integer dtype, and come back as int32.
#pragma once

#include <weft/tensor.h>

namespace weft {

struct GatheredRagged {
  Tensors outputNestedSplits;
  Tensor outputDenseValues;
};

/// The rows of a ragged tensor that `indices` name. The axes of `indices` take the place
/// of its first axis.
GatheredRagged raggedGather(const Tensors& paramsNestedSplits, const Tensor& paramsDenseValues,
                            const IndexTensor& indices);
inline GatheredRagged raggedGather(std::initializer_list<IndexTensor> paramsNestedSplits,
                                   const Tensor& paramsDenseValues, const IndexTensor& indices) {
  return raggedGather(Tensors(paramsNestedSplits.begin(), paramsNestedSplits.end()),
                      paramsDenseValues, indices);
}

struct RaggedRanges {
  Tensor rtNestedSplits;
  Tensor rtDenseValues;
};

/// Row i counts from `starts[i]` up to, and without, `limits[i]`, by `deltas[i]`. A scalar serves
/// every row. The others are cast to the dtype of `starts`, unless that would lose their 64 bits.
RaggedRanges raggedRange(const Tensor& starts, const Tensor& limits, const Tensor& deltas = 1);

/// A ragged tensor cut or padded with `defaultValue` to `shape`, where -1, or `{}` for all, fits
/// the longest row. Partitions are "ROW_SPLITS", or sorted "VALUE_ROWIDS" after a "FIRST_DIM_SIZE".
Tensor raggedTensorToTensor(const Shape& shape, const Tensor& values, const Tensor& defaultValue,
                            const Tensors& rowPartitionTensors,
                            const std::vector<std::string>& rowPartitionTypes);
inline Tensor raggedTensorToTensor(const Shape& shape, const Tensor& values,
                                   const Tensor& defaultValue,
                                   std::initializer_list<IndexTensor> rowPartitionTensors,
                                   const std::vector<std::string>& rowPartitionTypes) {
  return raggedTensorToTensor(shape, values, defaultValue,
                              Tensors(rowPartitionTensors.begin(), rowPartitionTensors.end()),
                              rowPartitionTypes);
}

}  // namespace weft

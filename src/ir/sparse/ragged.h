// Kernels on ragged tensors. Their shapes depend on data, so their definitions read the inputs, and
// point into them. Errors that name no argument or value have texts that tfjs's tests pin.
#pragma once

#include <weft/kernel.h>

#include "base/fail.h"
#include "base/shape.h"

namespace weft::ir {

using Int32Span = std::span<const int32_t>;

/// The elements of an input that must be int32, and of this rank.
Int32Span expectInt32s(std::string_view op, std::string_view argument, const Array& input,
                       int rank);

/// The `rows + 1` splits of rows whose lengths are `lengthOf(row)`.
template <class LengthOf>
HostBuffer splitsOfLengths(std::string_view op, int64_t rows, const LengthOf& lengthOf) {
  HostBuffer result(DType::int32, rows + 1);
  auto* splits = result.data<int32_t>();
  splits[0] = 0;
  for (int64_t row = 0, total = 0; row < rows; ++row) {
    total += lengthOf(row);
    if (total > kMaxInt32) {
      fail(op, "the result has {} entries or more, past the limit of 2^31 - 1", total);
    }
    splits[row + 1] = static_cast<int32_t>(total);
  }
  return result;
}

/// Inputs: the splits of each ragged axis, the values and the indices.
/// Outputs: the splits of each ragged axis, and the values.
struct RaggedGather {
  static constexpr std::string_view kName = "RaggedGather";
  static constexpr std::string_view kOp = "raggedGather";
  RaggedGather(const Arrays& inputs, const Attrs& attrs);

  std::vector<Int32Span> nestedSplits;
  Int32Span indices;
};

/// Inputs: starts, limits and deltas, each a scalar or a vector. Outputs: the splits and the
/// values.
struct RaggedRange {
  static constexpr std::string_view kName = "RaggedRange";
  static constexpr std::string_view kOp = "raggedRange";
  RaggedRange(const Arrays& inputs, const Attrs& attrs);

  static int64_t lengthOf(double start, double limit, double delta);

  int64_t rows = 1;
};

/// How the items of one level of a ragged tensor fall into the rows of the level above.
struct RowPartition {
  /// `type` is "ROW_SPLITS" or "VALUE_ROWIDS", and the level above has `rows` rows.
  RowPartition(std::string_view type, const Array& input, int64_t rows);

  /// The first item of a row. Rows past the last one are empty.
  int64_t startOf(int64_t row) const;

  Int32Span numbers;
  bool holdsSplits;
  int64_t items = 0;
  int64_t longestRow = 0;
};

/// Inputs: the shape, or a scalar -1 to infer it all, the values, the default and the partitions.
/// The attribute `rowPartitionTypes` has the type of each partition, with commas between.
struct RaggedTensorToTensor {
  static constexpr std::string_view kName = "RaggedTensorToTensor";
  static constexpr std::string_view kOp = "raggedTensorToTensor";
  RaggedTensorToTensor(const Arrays& inputs, const Attrs& attrs);

  std::vector<RowPartition> partitions;
  Shape item;  ///< The values' shape without its first axis. The default broadcasts to it.
  Shape shape;
};

}  // namespace weft::ir

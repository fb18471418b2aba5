// Ops on ragged tensors. Errors that name no argument or value have texts that tfjs's tests pin.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// The plan of an op whose kernel works from its parameters and its inputs' values.
template <class Def>
struct Unplanned {
  ResultTypes results;
  const Def& op;
};

/// Throws unless an input is indices, and of this rank.
void expectIndexList(std::string_view op, std::string_view argument, const TensorType& input,
                     int rank);

/// Its results are the splits of each ragged axis, and the values.
struct RaggedGather {
  static constexpr Schema kSchema{"RaggedGather", "raggedGather",
                                  "...paramsNestedSplits paramsDenseValues* indices"};
  Unplanned<RaggedGather> infer(Types inputs) const;
};

/// Each input is a scalar or a vector. The results are the splits and the values.
struct RaggedRange {
  static constexpr Schema kSchema{"RaggedRange", "raggedRange", "starts limits deltas"};
  Unplanned<RaggedRange> infer(Types inputs) const;
};

/// The shape may be a scalar -1, to infer it all.
struct RaggedTensorToTensor {
  static constexpr Schema kSchema{"RaggedTensorToTensor", "raggedTensorToTensor",
                                  "shape values* defaultValue* ...rowPartitionTensors"};
  std::string rowPartitionTypes;  ///< Of each partition, with commas between.
  WEFT_FIELDS(required(rowPartitionTypes))

  struct Plan {
    TensorType result;
    /// For each ragged axis, whether it has ROW_SPLITS rather than VALUE_ROWIDS. Those are the last
    /// inputs, and a FIRST_DIM_SIZE may stand before them.
    std::vector<bool> holdsSplits;
    Shape item;  ///< The values' shape without its first axis. The default broadcasts to it.
  };
  Plan infer(Types inputs) const;
};

}  // namespace weft::ir

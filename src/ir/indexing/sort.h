// Ops that go by the order of real elements along the last axis. NaN is last in that order.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct TopK {
  static constexpr Schema kSchema{"TopK", "topk", "x*"};
  int64_t k = 1;
  bool sorted = true;
  WEFT_FIELDS(k, sorted)

  /// x as [rows, length].
  struct Plan {
    ResultTypes results;  ///< The values and their indices.
    int64_t rows;
    int64_t length;
    int64_t k;
    bool sorted;
  };
  Plan infer(Types inputs) const;
};

struct SearchSorted {
  static constexpr Schema kSchema{"SearchSorted", "searchSorted", "sortedSequence values"};
  std::string side = "left";
  WEFT_FIELDS(side)

  /// The sequence as [rows, length], and the values as [rows, count].
  struct Plan {
    TensorType result;
    int64_t length;
    int64_t count;
    bool right;
  };
  Plan infer(Types inputs) const;
};

}  // namespace weft::ir

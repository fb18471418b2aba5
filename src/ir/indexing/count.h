// Ops that tell equal elements from unequal ones, and count them.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// Where each distinct slice of x first comes, and which of those each slice equals. x is real or
/// string, and NaN equals NaN.
struct DistinctSlices {
  static constexpr Schema kSchema{"DistinctSlices", "unique", "x"};
  int64_t axis = 0;
  WEFT_FIELDS(axis)

  /// x as [outer, length, inner].
  struct Plan {
    ResultTypes results;
    int64_t outer;
    int64_t length;
    int64_t inner;
  };
  Plan infer(Types inputs) const;
};

struct Unique {
  static constexpr Schema kSchema{"Unique", "unique", "x*"};
  int64_t axis = 0;
  WEFT_FIELDS(axis)
};

struct Bincount {
  static constexpr Schema kSchema{"Bincount", "bincount", "x weights"};
  int64_t size = 0;
  WEFT_FIELDS(required(size))
};

struct DenseBincount {
  static constexpr Schema kSchema{"DenseBincount", "denseBincount", "x weights"};
  int64_t size = 0;
  bool binaryOutput = false;
  WEFT_FIELDS(required(size), binaryOutput)
};

}  // namespace weft::ir

// Ops that carry a total along one axis.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// The inputs as [outer, length, inner].
struct ScanPlan {
  TensorType result;
  int64_t outer;
  int64_t length;
  int64_t inner;
  bool exclusive;
  bool reverse;
};

struct Scan {
  int64_t axis = 0;
  bool exclusive = false;
  bool reverse = false;
  WEFT_FIELDS(axis, exclusive, reverse)

  ScanPlan plan(std::string_view op, const TensorType& x) const;
};

struct Cumsum : Scan {
  static constexpr Schema kSchema{"Cumsum", "cumsum", "x"};
  ScanPlan infer(Types inputs) const { return plan(kSchema.function, inputs[0]); }
};

struct Cumprod : Scan {
  static constexpr Schema kSchema{"Cumprod", "cumprod", "x"};
  ScanPlan infer(Types inputs) const { return plan(kSchema.function, inputs[0]); }
};

/// y[0] = 0 and y[i + 1] = a[i] * y[i] + b[i], for floats a and b of one type: it is always
/// exclusive. Cumprod's gradient is made of it, and so is its own.
struct LinearScan : Scan {
  static constexpr Schema kSchema{"LinearScan", "LinearScan", "a b"};
  ScanPlan infer(Types inputs) const;
};

}  // namespace weft::ir

// Normalizing each row of the last axis by its own statistics.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct RowNormPlan {
  ResultTypes results;
  int64_t rows;
  int64_t width;
  double epsilon;
  bool centers;
};

/// All inputs have one float dtype. A scale or an offset has the shape [width].
struct LayerNorm {
  static constexpr Schema kSchema{"LayerNorm", "layerNorm", "x scale? offset?"};
  double epsilon = 1e-5;
  WEFT_FIELDS(epsilon)
  RowNormPlan infer(Types inputs) const;
};

struct RmsNorm {
  static constexpr Schema kSchema{"RmsNorm", "rmsNorm", "x scale?"};
  double epsilon = 1e-6;
  WEFT_FIELDS(epsilon)
  RowNormPlan infer(Types inputs) const;
};

/// The gradients of either norm for x and for the scale.
struct RowNormGrad {
  static constexpr Schema kSchema{"RowNormGrad", "layerNorm", "x scale? dy"};
  double epsilon = 1e-5;
  bool centers = true;  ///< False for an RMS norm.
  WEFT_FIELDS(epsilon, centers)
  RowNormPlan infer(Types inputs) const;
};

}  // namespace weft::ir

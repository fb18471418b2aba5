// Ops that rescale activations.
#pragma once

#include <weft/program.h>

#include "ir/op.h"

namespace weft::ir {

struct SoftmaxPlan {
  TensorType result;
  Fold fold;  ///< Each column of a slab adds up to 1.
};

struct Softmax {
  static constexpr Schema kSchema{"Softmax", "softmax", "logits"};
  int64_t dim = -1;
  WEFT_FIELDS(dim)
  SoftmaxPlan infer(Types inputs) const;
};

struct BatchNorm {
  static constexpr Schema kSchema{"FusedBatchNorm", "batchNorm", "x scale? offset? mean variance"};
  double varianceEpsilon = 0.001;
  WEFT_FIELDS(varianceEpsilon)
};

struct LocalResponse {
  static constexpr Schema kSchema{"LRN", "localResponseNormalization", "x"};
  int64_t depthRadius = 5;
  double bias = 1;
  double alpha = 1;
  double beta = 0.5;
  WEFT_FIELDS(depthRadius, bias, alpha, beta)
};

struct LocalResponseGrad : LocalResponse {
  static constexpr Schema kSchema{"LRNGrad", "localResponseNormalization", "x y dy"};
};

struct NeighbourPlan {
  TensorType result;
  int64_t channels;
  int64_t radius;  ///< At most `channels`.
};

/// For each float, the sum of those within `depthRadius` of it along the last axis.
/// Being neighbours is mutual, so this is its own gradient.
struct NeighbourSum {
  static constexpr Schema kSchema{"NeighbourSum", "localResponseNormalization", "x"};
  int64_t depthRadius = 5;
  WEFT_FIELDS(depthRadius)
  NeighbourPlan infer(Types inputs) const;
};

/// tfjs's gradient of elu, which is in terms of the result.
struct EluGrad {
  static constexpr Schema kSchema{"EluGrad", "eluGrad", "dy y"};
};

}  // namespace weft::ir

// Products and convolutions with a bias and an activation. They are composed.
#pragma once

#include "ir/linalg/matmul.h"
#include "ir/nn/conv.h"

namespace weft::fused {

enum class Activation;  // Of <weft/fused.h>, which needs tensors.

constexpr Spellings<7> spellingsOf(Activation /*any*/) {
  return {"activation", {"linear", "relu", "relu6", "elu", "prelu", "leakyrelu", "sigmoid"}};
}

}  // namespace weft::fused

namespace weft::ir {

struct FusedActivation {
  fused::Activation activation = {};  ///< Linear.
  double leakyreluAlpha = 0.2;
};

struct FusedMatMul : FusedActivation {
  static constexpr Schema kSchema{"_FusedMatMul", "fused.matMul",
                                  "a b bias? preluActivationWeights?"};
  MatMul product;
  WEFT_FIELDS(product.transposeA, product.transposeB, activation, leakyreluAlpha)
};

template <bool kIsDepthwise>
struct FusedConv : Sliding, FusedActivation {
  static constexpr ConvKind kKind{kIsDepthwise ? "fused.depthwiseConv2d" : "fused.conv2d", 2,
                                  kIsDepthwise};
  static constexpr Schema kSchema{kIsDepthwise ? "FusedDepthwiseConv2D" : "FusedConv2D", kKind.op,
                                  "x filter bias? preluActivationWeights?"};
  WEFT_SLIDING_FIELDS(activation, leakyreluAlpha)
};

}  // namespace weft::ir

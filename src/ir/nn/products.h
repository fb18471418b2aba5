// The ops that can have an epilogue.
#pragma once

#include "ir/linalg/matmul.h"
#include "ir/nn/conv.h"

namespace weft::ir {

/// Calls `f` with the op, in the form that has an `epilogue`. For any other op it gives
/// `otherwise`.
template <class Result, class F>
Result withProduct(OpRef op, Result otherwise, const F& f) {
  using Forward = Convolution<ConvPart::y>;
  using Transposed = Convolution<ConvPart::x>;
  const OpType* type = &op.type();
  if (type == &typeOf<Forward>) return f(op.as<Forward>());
  if (type == &typeOf<Transposed>) return f(op.as<Transposed>());
  if (type == &typeOf<MatMulWithEpilogue>) return f(op.as<MatMulWithEpilogue>());
  return type == &typeOf<MatMul> ? f(MatMulWithEpilogue{op.as<MatMul>()}) : otherwise;
}

}  // namespace weft::ir

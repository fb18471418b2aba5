// Ops on a tensor's shape alone.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct Identity {
  static constexpr Schema kSchema{"Identity", "identity", "x*"};
};

struct Reshape {
  static constexpr Schema kSchema{"Reshape", "reshape", "x*"};
  Shape shape;  ///< One length may be -1.
  WEFT_FIELDS(required(shape))

  /// The shape that it gives to a tensor of this one.
  Shape resolve(const Shape& input) const;
  TensorType infer(Types inputs) const { return {inputs[0].dtype, resolve(inputs[0].shape)}; }
};

struct ExpandDims {
  static constexpr Schema kSchema{"ExpandDims", "expandDims", "input*"};
  int64_t dim = 0;
  WEFT_FIELDS(dim)
};

struct BroadcastTo {
  static constexpr Schema kSchema{"BroadcastTo", "broadcastTo", "x*"};
  Shape shape;
  WEFT_FIELDS(required(shape))

  void check(const Shape& input) const;
};

struct BroadcastArgs {
  static constexpr Schema kSchema{"BroadcastArgs", "broadcastArgs", "s0 s1"};
  TensorType infer(Types inputs) const;
};

}  // namespace weft::ir

// Ops that place their inputs inside a larger result.
#pragma once

#include "ir/arrange/view.h"

namespace weft::ir {

/// {before, after} for each of some axes, as the flat list that is an op's parameter.
Ints flatMargins(std::span<const std::array<int64_t, 2>> margins);

/// Throws unless there is a pair for `count` axes from `firstAxis`, and none is negative.
void checkMargins(std::string_view op, std::string_view name, const Ints& margins, size_t count,
                  size_t firstAxis = 0);

/// Tensors of any dtypes, joined in the highest.
struct Concat {
  static constexpr Schema kSchema{"Concat", "concat", "...*"};
  int64_t axis = 0;
  WEFT_FIELDS(axis)
};

/// Each of `outer` rows of the result is one row of every input, side by side.
struct ConcatPlan {
  TensorType result;
  int64_t outer = 0;
  Ints edges = {0};  ///< Where each input starts in a row, and then the row's length.
};

/// Tensors of one dtype, joined.
struct ConcatV2 {
  static constexpr Schema kSchema{"ConcatV2", "concat", "...*"};
  int64_t axis = 0;
  WEFT_FIELDS(required(axis))

  ConcatPlan infer(Types inputs) const;
};

struct PadPlan {
  struct Axis {
    int64_t before;
    int64_t length;  ///< In the input.
    int64_t padded;  ///< In the result.
  };

  TensorType result;
  double value = 0;
  /// Outermost first, with each unpadded axis merged into the one before. There is always one.
  SmallVector<Axis, 8> axes = {};
};

struct Pad {
  static constexpr Schema kSchema{"PadV2", "pad", "x*"};
  Ints paddings;  ///< Before and after, for each axis in turn.
  double constantValue = 0;
  WEFT_FIELDS(required(paddings), constantValue)

  PadPlan infer(Types inputs) const;
};

struct SliceUpdatePlan {
  TensorType result;
  Slice box;  ///< What is replaced, with a place and a length for every axis.
  View region;
};

struct SliceUpdate {
  static constexpr Schema kSchema{"SliceUpdate", "sliceUpdate", "x* update*"};
  Ints begin;
  bool mayChangeInput = false;  ///< Whether the caller gives x up. It is no attribute.
  WEFT_FIELDS(required(begin))

  SliceUpdatePlan infer(Types inputs) const;
};

}  // namespace weft::ir

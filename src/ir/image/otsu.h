#pragma once

#include "ir/arguments.h"
#include "ir/op.h"

namespace weft::ir {

/// The first level from 0 to 254 that gives the most variance between the int32 pixels above it and
/// the rest, or -1 if all are alike. A pixel outside 0 to 255 counts as the nearer of those.
struct OtsuLevel {
  static constexpr Schema kSchema{"OtsuLevel", "threshold", "image"};
  TensorType infer(Types inputs) const {
    expectDType(kSchema.function, "image", inputs[0].dtype, DType::int32);
    return {DType::int32, {}};
  }
};

}  // namespace weft::ir

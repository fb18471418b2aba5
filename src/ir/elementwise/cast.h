#pragma once

#include "ir/op.h"

namespace weft::ir {

struct Cast {
  static constexpr Schema kSchema{"Cast", "cast", "x*"};
  DType dtype = DType::float32;
  WEFT_FIELDS(required(dtype))
};

}  // namespace weft::ir

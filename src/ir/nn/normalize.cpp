#include "ir/nn/normalize.h"

#include <algorithm>

#include "ir/arguments.h"

namespace weft::ir {

NeighbourSum::NeighbourSum(const Arrays& inputs, const Attrs& attrs) {
  constexpr std::string_view kOp = "localResponseNormalization";
  shape = expectInputs(kOp, inputs, 1)[0].shape;
  expectDType(kOp, "x", inputs[0].dtype(), DType::float32);
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail(kOp, "argument 'x' must have rank 3 or 4, but has shape {}", shape);
  }
  const int64_t given = attrs.integer("depthRadius", 5);
  if (given < 0) fail(kOp, "depthRadius {} is negative", given);
  channels = shape[shape.rank() - 1];
  radius = std::min(given, channels);
}

}  // namespace weft::ir

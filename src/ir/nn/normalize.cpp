#include "ir/nn/normalize.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

SoftmaxPlan Softmax::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  expectFloating(kSchema.function, "logits", dtype);
  const int axis = resolveAxis(kSchema.function, dim, shape.rank());
  return {inputs[0],
          {shape.elements(0, axis), shape[axis], shape.elements(axis + 1, shape.rank())}};
}

NeighbourPlan NeighbourSum::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  expectFloating(kSchema.function, "x", dtype);
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail(kSchema.function, "argument 'x' must have rank 3 or 4, but has shape {}", shape);
  }
  if (depthRadius < 0) fail(kSchema.function, "depthRadius {} is negative", depthRadius);
  return {inputs[0], shape[-1], std::min(depthRadius, shape[-1])};
}

}  // namespace weft::ir

#include <weft/fit.h>
#include <weft/reduce.h>

#include "ops/floating.h"

namespace weft::train {

VariableGrads clipByGlobalNorm(VariableGrads grads, double maxNorm) {
  expectAtLeastZero("clipByGlobalNorm", "maxNorm", maxNorm);
  Tensor squares = 0;
  for (const auto& [variable, grad] : grads) {
    if (grad.defined()) squares += sum(square(grad));
  }
  const Tensor norm = sqrt(squares);
  const Tensor scale = where(norm <= maxNorm, 1, maxNorm / norm);
  for (auto& [variable, grad] : grads) {
    if (grad.defined()) grad = cast(grad * scale, grad.dtype());
  }
  return grads;
}

}  // namespace weft::train

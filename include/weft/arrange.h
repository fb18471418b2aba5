// Ops that move elements without changing them. They take every dtype unless they say otherwise.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/arrange.def>

/// `sliceUpdate` in x's own memory, on the CPU, if nothing else can see that.
Tensor sliceUpdate(Tensor&& x, const Tensor& update, const PerAxis& begin);

}  // namespace weft

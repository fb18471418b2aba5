// complex64, in terms of float32 parts. The gradient of a complex tensor holds those of its parts.
#include <weft/create.h>
#include <weft/elementwise.h>

#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ops/floating.h"

namespace weft {

Tensor complex(const Tensor& real, const Tensor& imag) {
  return runKernel1("Complex", {real, imag});
}

Tensor real(const Tensor& x) {
  return x.dtype() == DType::complex64 ? runKernel1("Real", {x}) : floatArgument("real", "x", x);
}

Tensor imag(const Tensor& x) {
  if (x.dtype() == DType::complex64) return runKernel1("Imag", {x});
  return zerosLike(floatArgument("imag", "x", x));
}

void registerComplexOps() {
  addComposedKernel("Complex", [](const Tensors& inputs, const Attrs& /*attrs*/) {
    expectInputs("complex", inputs, 2);
    return runKernel("ComplexOfFloats", {floatArgument("complex", "real", inputs[0]),
                                         floatArgument("complex", "imag", inputs[1])});
  });
  addGradient("ComplexOfFloats", [](const GradientCall& call) {
    return Tensors{real(call.dys[0]), imag(call.dys[0])};
  });
  addGradient("Real", [](const GradientCall& call) {
    return Tensors{complex(call.dys[0], zerosLike(call.dys[0]))};
  });
  addGradient("Imag", [](const GradientCall& call) {
    return Tensors{complex(zerosLike(call.dys[0]), call.dys[0])};
  });
  addGradient("ComplexAbs", [](const GradientCall& call) {
    return Tensors{call.inputs[0] * divNoNan(call.dys[0], call.outputs[0])};
  });
}

}  // namespace weft

// complex64, in terms of float32 parts. The gradient of a complex tensor holds those of its parts.
#include "ir/elementwise/complex.h"

#include <weft/create.h>
#include <weft/elementwise.h>

#include "eager/apply.h"
#include "ir/signal/fourier.h"
#include "ops/floating.h"

namespace weft {

Tensor complex(const Tensor& real, const Tensor& imag) {
  return apply(ir::Complex{}, {real, imag});
}

Tensor real(const Tensor& x) {
  return x.dtype() == DType::complex64 ? apply(ir::Real{}, {x}) : floatArgument("real", "x", x);
}

Tensor imag(const Tensor& x) {
  if (x.dtype() == DType::complex64) return apply(ir::Imag{}, {x});
  return zerosLike(floatArgument("imag", "x", x));
}

void registerComplexOps() {
  addComposed<ir::Complex>([](ir::Complex, TensorSpan inputs) {
    ir::expectSinglePrecision("complex", "real", inputs[0].dtype());
    ir::expectSinglePrecision("complex", "imag", inputs[1].dtype());
    return apply(ir::ComplexOfFloats{}, {floatArgument("complex", "real", inputs[0]),
                                         floatArgument("complex", "imag", inputs[1])});
  });
  addGradient<ir::ComplexOfFloats>([](ir::ComplexOfFloats, const Backward& call) {
    return Tensors{real(call.dys[0]), imag(call.dys[0])};
  });
  addGradient<ir::Real>([](ir::Real, const Backward& call) {
    return Tensors{complex(call.dys[0], zerosLike(call.dys[0]))};
  });
  addGradient<ir::Imag>([](ir::Imag, const Backward& call) {
    return Tensors{complex(zerosLike(call.dys[0]), call.dys[0])};
  });
  addGradient<ir::ComplexAbs>([](ir::ComplexAbs, const Backward& call) {
    return Tensors{call.inputs[0] * divNoNan(call.dys[0], call.outputs[0])};
  });
}

}  // namespace weft

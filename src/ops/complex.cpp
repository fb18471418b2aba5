// complex64, in terms of float32 parts. The gradient of a complex tensor holds those of its parts.
#include <weft/create.h>
#include <weft/elementwise.h>

#include "base/fail.h"
#include "engine/run_kernel.h"
#include "engine/tape.h"
#include "ops/elementwise.h"
#include "ops/families.h"

namespace weft {
namespace {

Tensor asFloat(std::string_view op, std::string_view argument, const Tensor& x) {
  if (x.dtype() > DType::float32) {
    fail(op, "argument '{}' must be real, but is {}", argument, x.dtype());
  }
  return cast(x, DType::float32);
}

Tensor product(const Tensor& a, const Tensor& b) {
  const Tensor ar = real(a);
  const Tensor ai = imag(a);
  const Tensor br = real(b);
  const Tensor bi = imag(b);
  return complex(ar * br - ai * bi, ar * bi + ai * br);
}

}  // namespace

Tensor complex(const Tensor& real, const Tensor& imag) {
  return runKernel1("Complex",
                    {asFloat("complex", "real", real), asFloat("complex", "imag", imag)});
}

Tensor real(const Tensor& x) {
  return x.dtype() == DType::complex64 ? runKernel1("Real", {x}) : asFloat("real", "x", x);
}

Tensor imag(const Tensor& x) {
  if (x.dtype() == DType::complex64) return runKernel1("Imag", {x});
  return zerosLike(asFloat("imag", "x", x));
}

Tensor complexElementwise(Op op, Operands operands) {
  const Tensor& a = *operands.front();
  const Tensor& b = *operands.back();
  switch (op) {
    case Op::add: return complex(real(a) + real(b), imag(a) + imag(b));
    case Op::sub: return complex(real(a) - real(b), imag(a) - imag(b));
    case Op::mul:
    case Op::square: return product(a, b);
    case Op::neg: return complex(-real(a), -imag(a));
    case Op::abs: return runKernel1("ComplexAbs", {a});
    case Op::equal: return real(a) == real(b) && imag(a) == imag(b);
    case Op::notEqual: return real(a) != real(b) || imag(a) != imag(b);
    case Op::where:
      return complex(where(a, real(*operands[1]), real(b)), where(a, imag(*operands[1]), imag(b)));
    default: fail(opInfo(op).name, "it doesn't take complex64");
  }
}

void ops::registerComplex() {
  addGradient("Complex", [](const GradientCall& call) {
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

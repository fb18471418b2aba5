#include "ir/elementwise/complex.h"

#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

using Complex = std::complex<float>;

/// Adds a kernel that is `f` of each element of its one or two inputs.
template <class Definition, class In, class F>
void addMap(F f) {
  addKernel<Definition>(kName, [f](const Definition& definition, const Arrays& inputs) {
    using Out = decltype(f(In(), In()));
    HostBuffer result(kDTypeOf<Out>, definition.shape.elements());
    const In* a = inputs.front().host().data<In>();
    const In* b = inputs.back().host().data<In>();
    Out* out = result.data<Out>();
    parallelFor(result.size(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = f(a[i], b[i]);
    });
    return result;
  });
}

}  // namespace

void registerComplexKernels() {
  addMap<ir::Complex, float>([](float real, float imag) { return Complex(real, imag); });
  addMap<ir::Real, Complex>([](Complex z, Complex) { return z.real(); });
  addMap<ir::Imag, Complex>([](Complex z, Complex) { return z.imag(); });
  addMap<ir::ComplexAbs, Complex>([](Complex z, Complex) { return std::abs(z); });
  addMap<ir::StringCompare, std::string>(
      [](const std::string& a, const std::string& b) { return a.compare(b); });
}

}  // namespace weft::cpu

#include "ir/elementwise/complex.h"

#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

using Complex = std::complex<float>;

/// `F` of each element of one or two inputs.
template <class In, class F>
void mapPairs(const ir::TensorType& /*plan*/, Inputs inputs, HostBuffer& result) {
  const In* a = inputs.front().host().data<In>();
  const In* b = inputs.back().host().data<In>();
  auto* out = result.data<std::invoke_result_t<F, In, In>>();
  parallelFor(result.size(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = F()(a[i], b[i]);
  });
}

template <class Def, class In, class F>
void addMap(F /*function*/) {
  addKernel<Def, mapPairs<In, F>>(kName);
}

}  // namespace

void registerComplexKernels() {
  addMap<ir::ComplexOfFloats, float>([](float real, float imag) { return Complex(real, imag); });
  addMap<ir::Real, Complex>([](Complex z, Complex) { return z.real(); });
  addMap<ir::Imag, Complex>([](Complex z, Complex) { return z.imag(); });
  addMap<ir::ComplexAbs, Complex>([](Complex z, Complex) { return std::abs(z); });
  addMap<ir::StringCompare, std::string>(
      [](const std::string& a, const std::string& b) { return a.compare(b); });
}

}  // namespace weft::cpu

#include <weft/elementwise.h>
#include <weft/pool.h>

#include "base/dtype.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ops/nn/pool.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

Tensors runDilation(const Tensor& x, const Tensor& filter, const Attrs& attrs) {
  const DType dtype = promote(promote(x.dtype(), filter.dtype()), DType::int32);
  if (!isReal(dtype)) {
    fail("dilation2d", "x and the filter must be real, but are {} and {}", x.dtype(),
         filter.dtype());
  }
  return runKernel("GrayscaleDilation", {cast(x, dtype), cast(filter, dtype)}, attrs);
}

Tensors dilationKernel(const Tensors& inputs, const Attrs& attrs) {
  expectInputs("dilation2d", inputs, 2);
  return runDilation(inputs[0], inputs[1], attrs);
}

/// Inputs: x, the filter and dy.
template <bool ForFilter>
Tensors dilationBackpropKernel(const Tensors& inputs, const Attrs& given) {
  expectInputs("dilation2d", inputs, 3);
  Attrs attrs = given;
  attrs.add({"indexesIn", ForFilter ? "filter" : "x"});
  const Tensor indexes = runDilation(inputs[0], inputs[1], attrs).at(1);
  const Shape& shape = inputs[ForFilter ? 1 : 0].shape();
  return {ops::addAtMaxima("dilation2d", inputs[2], indexes, shape, ForFilter ? 1 : shape[0])};
}

Tensors dilationGradient(const GradientCall& call) {
  const auto backprop = [&](int input, std::string_view kernel) {
    if (!call.needed[input]) return Tensor();
    return runKernel1(kernel, {call.inputs[0], call.inputs[1], call.dys[0]}, call.attrs);
  };
  return {backprop(0, "Dilation2DBackpropInput"), backprop(1, "Dilation2DBackpropFilter")};
}

}  // namespace

Tensor dilation2d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
                  const Spatial& dilations) {
  return ops::onBatch("dilation2d", x, 2, [&](const Tensor& batch) {
    return runKernel1("Dilation2D", {batch, filter}, ops::windowAttrs(strides, pad, dilations));
  });
}

void registerDilationOps() {
  addComposedKernel("Dilation2D", dilationKernel);
  addComposedKernel("Dilation2DBackpropInput", dilationBackpropKernel<false>);
  addComposedKernel("Dilation2DBackpropFilter", dilationBackpropKernel<true>);
  addGradient("Dilation2D", dilationGradient);
}

}  // namespace weft

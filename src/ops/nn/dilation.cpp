#include "ir/nn/dilation.h"

#include <weft/elementwise.h>
#include <weft/pool.h>

#include "eager/apply.h"
#include "ir/arguments.h"
#include "ops/nn/pool.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

Tensors dilate(const ir::GrayscaleDilation& op, const Tensor& x, const Tensor& filter) {
  const DType dtype = promote(promote(x.dtype(), filter.dtype()), DType::int32);
  if (!isReal(dtype)) {
    fail("dilation2d", "x and the filter must be real, but are {} and {}", x.dtype(),
         filter.dtype());
  }
  return TensorSpan(applyAll(op, {cast(x, dtype), cast(filter, dtype)})).toList();
}

template <bool kIsForFilter>
Tensor composeDilationGrad(const ir::Sliding& op, TensorSpan inputs) {
  const Tensor indexes = dilate({op, kIsForFilter ? "filter" : "x"}, inputs[0], inputs[1]).at(1);
  const Shape& shape = inputs[kIsForFilter ? 1 : 0].shape();
  return ops::addAtMaxima("dilation2d", inputs[2], indexes, shape, kIsForFilter ? 1 : shape[0]);
}

Tensors dilationGradient(const ir::Sliding& op, const Backward& call) {
  const Tensors inputs{call.inputs[0], call.inputs[1], call.dys[0]};
  return {call.needed[0] ? apply(ir::DilationGrad<false>{op}, inputs) : Tensor(),
          call.needed[1] ? apply(ir::DilationGrad<true>{op}, inputs) : Tensor()};
}

}  // namespace

Tensor dilation2d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
                  const Spatial& dilations) {
  const ir::Dilation2D op{ops::slidingOf(strides, pad, dilations)};
  return ops::onBatch("dilation2d", x, 2, [&](const Tensor& batch) {
    return apply(op, {batch, filter});
  });
}

void registerDilationOps() {
  addComposed<ir::Dilation2D>(
      [](const ir::Sliding& op, TensorSpan inputs) { return dilate({op}, inputs[0], inputs[1]); });
  addComposed<ir::DilationGrad<false>>(composeDilationGrad<false>);
  addComposed<ir::DilationGrad<true>>(composeDilationGrad<true>);
  addGradient<ir::Dilation2D>(dilationGradient);
}

}  // namespace weft

#include "ir/nn/max_pool_gradient.h"

#include "ir/arguments.h"

namespace weft::ir {
namespace {

Pooling poolingToSpread(const Arrays& inputs, const Attrs& attrs) {
  constexpr std::string_view kOp = "maxPool";
  const Array& x = expectInputs(kOp, inputs, 2)[1];
  expectDType(kOp, "x", x.dtype(), DType::float32);
  expectDType(kOp, "dy", inputs[0].dtype(), DType::float32);
  Pooling pooling(kOp, x.shape.rank() == 5 ? 3 : 2, x.shape, attrs);
  expectShape(kOp, "dy", inputs[0].shape, pooling.shape);
  return pooling;
}

}  // namespace

MaxPoolScatter::MaxPoolScatter(const Arrays& inputs, const Attrs& attrs)
    : Pooling(poolingToSpread(inputs, attrs)) {
  shape = inputs[1].shape;
}

bool MaxPoolScatter::isAccurateFor(const Window& window) {
  constexpr double kMostTerms = 16;
  double terms = 1;
  for (const WindowAxis& axis : window.axes) {
    terms *= static_cast<double>(std::min(ceilDiv(axis.size, axis.stride), axis.output));
  }
  return terms <= kMostTerms;
}

}  // namespace weft::ir

#include "ir/reduce/scan.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/scan.h>

#include "base/shape.h"
#include "eager/apply.h"

namespace weft {
namespace {

ir::Scan otherWay(const ir::Scan& scan) { return {scan.axis, scan.exclusive, !scan.reverse}; }

Tensors cumsumGradient(const ir::Cumsum& op, const Backward& call) {
  return {apply(ir::Cumsum{otherWay(op)}, call.dys)};
}

/// An element is a factor of each later product, along with those before it and those between.
/// Nothing is divided by it, so it may be 0.
Tensors cumprodGradient(const ir::Cumprod& op, const Backward& call) {
  const Tensor& x = call.inputs[0];
  const Tensor& dy = call.dys[0];
  const ir::LinearScan back{otherWay(op)};
  if (op.exclusive) return {call.outputs[0] * apply(back, {x, dy})};
  const Tensor before = apply(ir::Cumprod{{op.axis, true, op.reverse}}, {x});
  return {before * (dy + apply(back, {x, x * dy}))};
}

Tensors linearScanGradient(const ir::LinearScan& op, const Backward& call) {
  const Tensor db = apply(ir::LinearScan{otherWay(op)}, {call.inputs[0], call.dys[0]});
  return {db * call.outputs[0], db};
}

Tensor complexCumsum(const ir::Cumsum& op, TensorSpan inputs) {
  return complex(apply(op, {real(inputs[0])}), apply(op, {imag(inputs[0])}));
}

/// Each round doubles the number of factors that a product holds.
Tensor complexCumprod(const ir::Cumprod& op, TensorSpan inputs) {
  const Shape& shape = inputs[0].shape();
  const int axis = resolveAxis("cumprod", op.axis, shape.rank());
  if (shape.elements() == 0) return inputs[0];
  const int64_t length = shape[axis];
  const auto moved = [&](const Tensor& x, int64_t by) {
    const Tensor kept = slice(x, {0, op.reverse ? by : 0, 0}, {-1, length - by, -1});
    const Tensor units = ones({x.shape()[0], by, x.shape()[2]}, DType::complex64);
    return concat(op.reverse ? Tensors{kept, units} : Tensors{units, kept}, 1);
  };
  Tensor products = reshape(inputs[0], {shape.elements(0, axis), length, -1});
  if (op.exclusive) products = moved(products, 1);
  for (int64_t by = 1; by < length; by *= 2) products *= moved(products, by);
  return reshape(products, shape);
}

}  // namespace

Tensor cumsum(const Tensor& x, int axis, const ScanOptions& options) {
  return apply(ir::Cumsum{{axis, options.exclusive, options.reverse}}, {x});
}

Tensor cumprod(const Tensor& x, int axis, const ScanOptions& options) {
  return apply(ir::Cumprod{{axis, options.exclusive, options.reverse}}, {x});
}

void registerScanOps() {
  addGradient<ir::Cumsum>(cumsumGradient);
  addGradient<ir::Cumprod>(cumprodGradient);
  addGradient<ir::LinearScan>(linearScanGradient);
  addRewrite<ir::Cumsum>(hasComplexInput, complexCumsum);
  addRewrite<ir::Cumprod>(hasComplexInput, complexCumprod);
}

}  // namespace weft

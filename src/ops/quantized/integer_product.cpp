// The integer ops as formulas.
#include "ir/quantized/integer_product.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/matmul.h>
#include <weft/reduce.h>

#include "base/dtype.h"
#include "ops/quantized/formulas.h"

namespace weft {
namespace {

using ir::IntegerInput;

/// `shape` lines the zero points up with the codes.
Tensor centeredCodes(const Tensor& codes, const Tensor& zero, const Shape& shape = {-1}) {
  return zero.defined() ? codes - reshape(zero, shape) : cast(codes, DType::int32);
}

Tensor limitedAndQuantized(Tensor y, const ir::Rescaling& how) {
  if (how.low) y = maximum(y, *how.low);
  if (how.high) y = minimum(y, *how.high);
  return how.dtype == DType::float32 ? y : cast(round(y) + how.yZero, how.dtype);
}

Tensor rescaledSums(Tensor y, const ir::Rescaling& how, TensorSpan inputs) {
  if (const Tensor& offset = inputs[IntegerInput::offset]; offset.defined()) y += offset.flatten();
  if (how.dtype == DType::int32) return y;
  y = cast(y, DType::float32);
  if (const Tensor& scale = inputs[IntegerInput::scale]; scale.defined()) y *= scale.flatten();
  if (const Tensor& bias = inputs[IntegerInput::bias]; bias.defined()) y += bias.flatten();
  return limitedAndQuantized(y, how);
}

Tensor composedIntegerMatMul(const ir::IntegerMatMul& op, TensorSpan inputs) {
  const Tensor x = centeredCodes(inputs[IntegerInput::x], inputs[IntegerInput::xZero]);
  const Tensor weights =
      centeredCodes(inputs[IntegerInput::weights], inputs[IntegerInput::weightsZero],
                    op.transposeB ? Shape{-1, 1} : Shape{-1});
  return rescaledSums(matMul(x, weights, false, op.transposeB), op.rescaling, inputs);
}

Tensor composedIntegerConv(const ir::IntegerConv& op, TensorSpan inputs) {
  const Tensor x = centeredCodes(inputs[IntegerInput::x], inputs[IntegerInput::xZero]);
  const Tensor weights =
      centeredCodes(inputs[IntegerInput::weights], inputs[IntegerInput::weightsZero]);
  // A float64 holds every sum. Through int64, one that is too large wraps as the kernel's does.
  const Tensor sums = apply(ir::Convolution<ir::ConvPart::y>{{{op}}},
                            {cast(x, DType::float64), cast(weights, DType::float64), {}, {}});
  const Tensor wrapped = mod(cast(sums, DType::int64) + 0x1p31, 0x1p32) - 0x1p31;
  return rescaledSums(cast(wrapped, DType::int32), op.rescaling, inputs);
}

Tensor composedQuantizedAdd(const ir::QuantizedAdd& op, TensorSpan inputs) {
  return limitedAndQuantized(
      (inputs[0] - op.aZero) * op.aScale + (inputs[1] - op.bZero) * op.bScale, op.rescaling);
}

Tensors composedQuantizeByRange(const ir::QuantizeByRange& op, TensorSpan inputs) {
  ops::planFor(op, inputs);
  const Tensor& x = inputs[0];
  const Tensor low = x.size() > 0 ? minimum(min(x), 0) : 0;
  const Tensor high = x.size() > 0 ? maximum(max(x), 0) : 0;
  const Tensor scale = where(high == low, 1, (high - low) / 255);
  const Tensor zero = cast(round(-low / scale), DType::uint8);
  return {cast(round(x / scale) + zero, DType::uint8), scale, zero};
}

}  // namespace

void registerIntegerProductOps() {
  ops::addFormula<ir::IntegerMatMul>(composedIntegerMatMul);
  ops::addFormula<ir::IntegerConv>(composedIntegerConv);
  ops::addFormula<ir::QuantizedAdd>(composedQuantizedAdd);
  // Its codes can only be in main memory, so other backends leave it to the CPU.
  addRewrite<ir::QuantizeByRange>(ops::hasWatchedInput, composedQuantizeByRange);
}

}  // namespace weft

// The ops on coded matrices as formulas.
#include "ir/quantized/small_weights.h"

#include <weft/weft.h>

#include "ops/quantized/formulas.h"

namespace weft {
namespace {

Tensor composedDequantizeBlocks(const ir::DequantizeBlocks& op, TensorSpan inputs) {
  const ir::DequantizeBlocks::Plan plan = ops::planFor(op, inputs);
  const ir::CodedMatrix& matrix = plan.matrix;
  if (plan.result.shape.elements() == 0) return zeros(plan.result.shape);

  Tensor y = cast(inputs[0], DType::float32);
  if (op.coding.isPacked) y = stack({mod(y, 16), floor(y / 16)}, -1);
  y = slice(reshape(y, {matrix.rows, -1}), {0, 0}, {matrix.rows, matrix.columns});
  const auto spread = [&](const Tensor& numbers) {
    if (numbers.size() == 1) return reshape(numbers, {});
    const auto blocksOf = [](int64_t length, int64_t block) {
      return floorDiv(range(0, length, 1, DType::int32), cast(block, DType::int32));
    };
    const Tensor grid = reshape(numbers, {-1, matrix.blocksPerRow});
    return gather(gather(grid, blocksOf(matrix.rows, matrix.blockRows), 0),
                  blocksOf(matrix.columns, matrix.blockColumns), 1);
  };
  if (inputs[2].defined() && inputs[2].size() > 0) y -= spread(inputs[2]);
  if (inputs[1].defined() && inputs[1].size() > 0) y *= spread(inputs[1]);
  return reshape(y, plan.result.shape);
}

Tensor composedCodedMatMul(const ir::CodedMatMul& op, TensorSpan inputs) {
  const Tensor weights = apply(ir::DequantizeBlocks{op.coding}, inputs.subspan(1));
  return matMul(inputs[0], weights, false, op.transposeB);
}

}  // namespace

void registerSmallWeightsOps() {
  ops::addFormula<ir::DequantizeBlocks>(composedDequantizeBlocks);
  ops::addFormula<ir::CodedMatMul>(composedCodedMatMul);
}

}  // namespace weft

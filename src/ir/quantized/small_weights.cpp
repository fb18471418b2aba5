#include "ir/quantized/small_weights.h"

#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/linalg/matmul.h"

namespace weft::ir {
namespace {

Coding codingOf(std::string_view op, DType dtype, bool isPacked) {
  if (isPacked) expectDType(op, "codes", dtype, DType::uint8);
  switch (dtype) {
    case DType::uint8: return isPacked ? Coding::nibbles : Coding::uint8;
    case DType::int8: return Coding::int8;
    case DType::float16: return Coding::float16;
    case DType::bfloat16: return Coding::bfloat16;
    default: fail(op, "the codes must be 8-bit integers or 16-bit floats, but are {}", dtype);
  }
}

}  // namespace

CodedMatrix BlockCoding::plan(std::string_view op, Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  if (shape.rank() == 0) fail(op, "the codes must have rank 1 or more");
  const int64_t room = shape[-1] * (isPacked ? 2 : 1);
  CodedMatrix matrix{codingOf(op, dtype, isPacked), shape.elements(0, shape.rank() - 1),
                     columns.value_or(room), shape[-1] * static_cast<int64_t>(elementSize(dtype))};
  if (matrix.columns < 0 || matrix.columns > room) {
    fail(op, "codes of shape {} can't hold rows of {}", shape, matrix.columns);
  }
  if (blockRows < 0 || blockColumns < 0 || (isPacked && blockColumns % 2 != 0)) {
    fail(op, "a block can't be {} by {}", blockRows, blockColumns);
  }
  const auto within = [](int64_t block, int64_t length) {
    return std::max<int64_t>(block == 0 ? length : std::min(block, length), 1);
  };
  matrix.blockRows = within(blockRows, matrix.rows);
  matrix.blockColumns = within(blockColumns, matrix.columns);
  matrix.blocksPerRow = ceilDiv(matrix.columns, matrix.blockColumns);

  const int64_t scales = inputs[1].shape.elements();
  const int64_t zeros = inputs[2].shape.elements();
  expectDType(op, "scales", inputs[1].dtype, DType::float32);
  expectDType(op, "zeros", inputs[2].dtype, DType::float32);
  const int64_t blocks = ceilDiv(matrix.rows, matrix.blockRows) * matrix.blocksPerRow;
  if (isFloating(dtype)) {
    if (scales + zeros > 0) fail(op, "codes of {} have no scales or zeros", dtype);
  } else if (blocks > 0 && (scales != blocks || (zeros > 1 && zeros != blocks))) {
    fail(op, "codes of shape {} make {} blocks, but there are {} scales and {} zeros", shape,
         blocks, scales, zeros);
  }
  return matrix;
}

DequantizeBlocks::Plan DequantizeBlocks::infer(Types inputs) const {
  Plan plan{{DType::float32, inputs[0].shape}, coding.plan(kSchema.function, inputs)};
  plan.result.shape[-1] = plan.matrix.columns;
  checkedSize(kSchema.function, plan.result.shape);
  return plan;
}

CodedMatMul::Plan CodedMatMul::infer(Types inputs) const {
  expectRank(kSchema.function, "codes", inputs[1].shape, 2);
  const CodedMatrix matrix = coding.plan(kSchema.function, inputs.subspan(1));
  const std::array<TensorType, 2> factors{
      {inputs[0], {DType::float32, {matrix.rows, matrix.columns}}}};
  return {MatMul{false, transposeB}.infer(factors).result, matrix, transposeB};
}

}  // namespace weft::ir

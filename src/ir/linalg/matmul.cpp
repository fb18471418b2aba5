#include "ir/linalg/matmul.h"

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

Shape axesBeforeMatrix(const Shape& shape) { return std::span(shape.begin(), shape.size() - 2); }

}  // namespace

MatMulPlan MatMul::infer(Types inputs) const {
  const TensorType& a = inputs[0];
  const TensorType& b = inputs[1];
  if (a.dtype != b.dtype || !(isFloating(a.dtype) || isInteger(a.dtype))) {
    fail("matMul", "'a' and 'b' must both be float32, float64, int32 or int64, but are {} and {}",
         a.dtype, b.dtype);
  }
  if (a.shape.rank() < 2 || b.shape.rank() < 2) {
    fail("matMul", "'a' and 'b' must have rank 2 or more, but have shapes {} and {}", a.shape,
         b.shape);
  }
  const auto side = [](const TensorType& x, bool last) { return x.shape[last ? -1 : -2]; };
  const int64_t rows = side(a, transposeA);
  const int64_t depth = side(a, !transposeA);
  const int64_t columns = side(b, !transposeB);
  if (depth != side(b, transposeB)) {
    fail("matMul", "shapes {}{} and {}{} do not multiply: the inner lengths {} and {} differ",
         a.shape, transposeA ? " transposed" : "", b.shape, transposeB ? " transposed" : "", depth,
         side(b, transposeB));
  }

  const Shape leadingA = axesBeforeMatrix(a.shape);
  const Shape leadingB = axesBeforeMatrix(b.shape);
  Shape shape = broadcastShapes("matMul", leadingA, leadingB);
  const int axes = shape.rank();
  shape.append(rows);
  shape.append(columns);
  checkedSize("matMul", shape);
  return {{a.dtype, shape},
          transposeA,
          transposeB,
          b.shape.elements() == depth * columns,
          shape.elements(0, axes),
          rows,
          depth,
          columns,
          {stretchedStrides(leadingA, axes), stretchedStrides(leadingB, axes)}};
}

std::array<int64_t, 2> MatMulPlan::operandsOf(int64_t matrix) const {
  const Shape& shape = result.shape;
  std::array<int64_t, 2> operands{};
  for (int axis = shape.rank() - 3; axis >= 0; --axis) {
    operands[0] += matrix % shape[axis] * steps[0][axis];
    operands[1] += matrix % shape[axis] * steps[1][axis];
    matrix /= shape[axis];
  }
  return operands;
}

MatMulPlan MatMulWithEpilogue::infer(Types inputs) const {
  MatMulPlan plan = MatMul::infer(inputs);
  expectDType("matMul", "a", inputs[0].dtype, DType::float32);
  plan.epilogue = epilogue.plan("matMul", inputs, plan.result.shape);
  return plan;
}

}  // namespace weft::ir

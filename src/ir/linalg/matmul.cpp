#include "ir/linalg/matmul.h"

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

Shape axesBeforeMatrix(const Shape& shape) { return std::span(shape.begin(), shape.size() - 2); }

}  // namespace

MatMul::MatMul(const Arrays& inputs, const Attrs& attrs)
    : MatMul(expectInputs("matMul", inputs, 2)[0], expectInputs("matMul", inputs, 2)[1], attrs) {}

MatMul::MatMul(const Array& a, const Array& b, const Attrs& attrs)
    : transposeA(attrs.flag("transposeA")), transposeB(attrs.flag("transposeB")) {
  if (a.dtype() != b.dtype() || (a.dtype() != DType::float32 && a.dtype() != DType::int32)) {
    fail("matMul", "'a' and 'b' must both be float32 or int32, but are {} and {}", a.dtype(),
         b.dtype());
  }
  if (a.shape.rank() < 2 || b.shape.rank() < 2) {
    fail("matMul", "'a' and 'b' must have rank 2 or more, but have shapes {} and {}", a.shape,
         b.shape);
  }
  const auto side = [](const Array& x, bool last) { return *(x.shape.end() - (last ? 1 : 2)); };
  rows = side(a, transposeA);
  depth = side(a, !transposeA);
  columns = side(b, !transposeB);
  if (depth != side(b, transposeB)) {
    fail("matMul", "shapes {}{} and {}{} do not multiply: the inner lengths {} and {} differ",
         a.shape, transposeA ? " transposed" : "", b.shape, transposeB ? " transposed" : "", depth,
         side(b, transposeB));
  }

  const Shape leadingA = axesBeforeMatrix(a.shape);
  const Shape leadingB = axesBeforeMatrix(b.shape);
  shape = broadcastShapes("matMul", leadingA, leadingB);
  steps = {stretchedStrides(leadingA, shape.rank()), stretchedStrides(leadingB, shape.rank())};
  matrices = checkedSize("matMul", shape);
  shape.append(rows);
  shape.append(columns);
  checkedSize("matMul", shape);
}

std::array<int64_t, 2> MatMul::operandsOf(int64_t matrix) const {
  std::array<int64_t, 2> operands{};
  for (int axis = shape.rank() - 3; axis >= 0; --axis) {
    operands[0] += matrix % shape[axis] * steps[0][axis];
    operands[1] += matrix % shape[axis] * steps[1][axis];
    matrix /= shape[axis];
  }
  return operands;
}

MatMulWithEpilogue::MatMulWithEpilogue(const Arrays& inputs, const Attrs& attrs)
    : MatMul(expectInputs("matMul", inputs, 4)[0], expectInputs("matMul", inputs, 4)[1], attrs) {
  expectDType("matMul", "a", inputs[0].dtype(), DType::float32);
  epilogue = Epilogue("matMul", inputs, attrs, columns);
}

}  // namespace weft::ir

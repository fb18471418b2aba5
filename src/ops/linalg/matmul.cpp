#include "ops/linalg/matmul.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/matmul.h>

#include "base/dtype.h"
#include "eager/apply.h"
#include "eager/node.h"
#include "ir/arguments.h"

namespace weft {
namespace {

Tensors matMulGradient(const ir::MatMul& op, const Backward& call) {
  Tensor a = call.inputs[0];
  const Tensor& b = call.inputs[1];
  Tensor dy = call.dys[0];
  const auto [flipA, flipB] = op;
  Tensors gradients(2);
  if (call.needed[0]) {
    gradients[0] = flipA ? matMul(b, dy, flipB, true) : matMul(dy, b, false, !flipB);
  }
  if (!call.needed[1]) return gradients;
  if (b.rank() == 2 && !flipA) {
    // One long product, where the tape would have to sum one for each matrix of a.
    const int last = a.rank() - 1;
    const int64_t rows = a.shape().elements(0, last);
    a = reshape(a, {rows, a.shape()[last]});
    dy = reshape(dy, {rows, dy.shape()[last]});
  }
  gradients[1] = flipB ? matMul(dy, a, true, flipA) : matMul(a, dy, !flipA, false);
  return gradients;
}

Tensor complexMatMul(const ir::MatMul& op, TensorSpan inputs) {
  const Tensor& a = inputs[0];
  const Tensor& b = inputs[1];
  return complex(apply(op, {real(a), real(b)}) - apply(op, {imag(a), imag(b)}),
                 apply(op, {real(a), imag(b)}) + apply(op, {imag(a), real(b)}));
}

}  // namespace

std::array<Tensor, 2> ops::promotedFactors(std::string_view op, const Tensor& a, const Tensor& b) {
  const DType dtype =
      promote(TensorAccess::node(op, a)->dtype(), TensorAccess::node(op, b)->dtype());
  if (dtype == DType::string) fail(op, "it takes numbers, but was given {}", dtype);
  const DType counted = promote(dtype, DType::int32);
  return {cast(a, counted), cast(b, counted)};
}

ops::MatrixFactors::MatrixFactors(std::string_view op, const Tensor& a, const Tensor& b,
                                  const ir::MatMul& asked)
    : factors(promotedFactors(op, a, b)),
      isRow(a.rank() == 1),
      isColumn(b.rank() == 1),
      product{asked.transposeA && !isRow, asked.transposeB && !isColumn} {
  if (a.rank() == 0 || b.rank() == 0) {
    fail(op, "'a' and 'b' must have rank 1 or more, but have shapes {} and {}", a.shape(),
         b.shape());
  }
  if (!isRow && !isColumn) return;
  const int64_t left = a.shape()[product.transposeA ? -2 : -1];
  const int64_t right = b.shape()[isColumn || product.transposeB ? -1 : -2];
  if (left != right) {
    fail(op, "shapes {}{} and {}{} do not multiply: the inner lengths {} and {} differ", a.shape(),
         product.transposeA ? " transposed" : "", b.shape(),
         product.transposeB ? " transposed" : "", left, right);
  }
  if (isRow) factors[0] = reshape(factors[0], {1, left});
  if (isColumn) factors[1] = reshape(factors[1], {right, 1});
}

Tensor ops::MatrixFactors::withAxes(Tensor x) const {
  if (x.rank() > 0 && isColumn) x = expandDims(x, -1);
  if (x.rank() > 1 && isRow) x = expandDims(x, -2);
  return x;
}

Tensor ops::MatrixFactors::withoutAxes(Tensor x) const {
  if (isRow) x = squeeze(x, -2);
  if (isColumn) x = squeeze(x, -1);
  return x;
}

Tensor matMul(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB) {
  const ops::MatrixFactors matrices("matMul", a, b, {transposeA, transposeB});
  return matrices.withoutAxes(apply(matrices.product, matrices.factors));
}

Tensor dot(const Tensor& a, const Tensor& b) {
  const auto factors = ops::promotedFactors("dot", a, b);
  if (a.rank() < 1 || a.rank() > 2 || b.rank() < 1 || b.rank() > 2) {
    fail("dot", "'a' and 'b' must have rank 1 or 2, but have shapes {} and {}", a.shape(),
         b.shape());
  }
  if (a.shape()[-1] != b.shape()[0]) {
    fail("dot", "shapes {} and {} do not multiply: the inner lengths differ", a.shape(), b.shape());
  }
  return matMul(factors[0], factors[1]);
}

Tensor outerProduct(const Tensor& a, const Tensor& b) {
  const auto factors = ops::promotedFactors("outerProduct", a, b);
  expectRank("outerProduct", "a", a.shape(), 1);
  expectRank("outerProduct", "b", b.shape(), 1);
  return expandDims(factors[0], 1) * factors[1];
}

void registerMatMulOps() {
  addGradient<ir::MatMul>(matMulGradient);
  addRewrite<ir::MatMul>(hasComplexInput, complexMatMul);
}

}  // namespace weft

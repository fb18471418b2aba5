#include "ops/linalg/matmul.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/matmul.h>

#include "base/dtype.h"
#include "eager/apply.h"
#include "eager/node.h"
#include "ir/arguments.h"
#include "ir/linalg/matmul.h"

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

Tensor matMul(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB) {
  return apply(ir::MatMul{transposeA, transposeB}, ops::promotedFactors("matMul", a, b));
}

Tensor dot(const Tensor& a, const Tensor& b) {
  const auto factors = ops::promotedFactors("dot", a, b);
  if (a.rank() < 1 || a.rank() > 2 || b.rank() < 1 || b.rank() > 2) {
    fail("dot", "'a' and 'b' must have rank 1 or 2, but have shapes {} and {}", a.shape(),
         b.shape());
  }
  if (a.shape()[a.rank() - 1] != b.shape()[0]) {
    fail("dot", "shapes {} and {} do not multiply: the inner lengths differ", a.shape(), b.shape());
  }
  Shape shape;
  if (a.rank() == 2) shape.append(a.shape()[0]);
  if (b.rank() == 2) shape.append(b.shape()[1]);
  return reshape(matMul(a.rank() == 2 ? factors[0] : expandDims(factors[0], 0),
                        b.rank() == 2 ? factors[1] : expandDims(factors[1], 1)),
                 shape);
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

#include <weft/reduce.h>

#include "ops/indexing/gather.h"
#include "ops/linalg/matrices.h"

namespace weft::linalg {

Tensor bandPart(const Tensor& a, int64_t numLower, int64_t numUpper) {
  TensorAccess::node("bandPart", a);
  const auto [rows, columns] = ir::matrixSides("bandPart", a.shape());
  expectNumeric("bandPart", "a", a.dtype());
  if (numLower > rows || numUpper > columns) {
    fail("bandPart", "numLower {} and numUpper {} must be within the rows and columns of shape {}",
         numLower, numUpper, a.shape());
  }
  if (a.size() == 0) return a;
  const Tensor below = expandDims(indicesBelow(rows), 1) - indicesBelow(columns);
  const Tensor inBand = below <= scalar(numLower < 0 ? rows : numLower, DType::int32) &&
                        -below <= scalar(numUpper < 0 ? columns : numUpper, DType::int32);
  return where(inBand, a, zeros({}, a.dtype()));
}

// Reflections keep the vectors orthogonal however nearly dependent they are. Subtracting
// projections gives the same vectors but for their signs, and doesn't.
Tensor gramSchmidt(const Tensor& xs) {
  const Tensor vectors = cast(xs, dtypeToFactor("gramSchmidt", "xs", xs));
  expectRank("gramSchmidt", "xs", xs.shape(), 2);
  const int64_t count = xs.shape()[0];
  if (count > xs.shape()[1]) {
    fail("gramSchmidt", "{} vectors of length {} can't be orthogonal", count, xs.shape()[1]);
  }
  const auto [q, r] = qr(transpose(vectors));
  const Tensor basis = transpose(q);
  return where(sum(bandPart(r, 0, 0), 1, true) < 0, -basis, basis);
}

Tensors gramSchmidt(const Tensors& xs) {
  if (xs.empty()) fail("gramSchmidt", "the list of vectors is empty");
  for (const Tensor& x : xs) {
    expectRank("gramSchmidt", "xs", x.shape(), 1);
    expectShape("gramSchmidt", "xs", x.shape(), xs[0].shape());
  }
  return unstack(gramSchmidt(stack(xs)));
}

}  // namespace weft::linalg

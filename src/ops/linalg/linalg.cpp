#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/linalg.h>
#include <weft/reduce.h>

#include "base/shape.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ops/floating.h"
#include "ops/indexing/gather.h"

namespace weft::linalg {
namespace {

/// The rows and columns of a batch of matrices.
std::pair<int64_t, int64_t> matrixSides(std::string_view op, const Tensor& x) {
  TensorAccess::node(op, x);
  if (x.rank() < 2) fail(op, "it takes a rank of at least 2, but the shape is {}", x.shape());
  return {x.shape()[x.rank() - 2], x.shape()[x.rank() - 1]};
}

Shape withMatrixSides(Shape shape, int64_t rows, int64_t columns) {
  shape[shape.rank() - 2] = rows;
  shape[shape.rank() - 1] = columns;
  return shape;
}

/// A matrix of zeros, but for a one at its top left.
Tensor unitCorner(int64_t rows, int64_t columns) {
  return pad(ones({1, 1}), {{0, rows - 1}, {0, columns - 1}});
}

/// A batch of Householder reflections: each takes its column onto the first axis, to the far side
/// from where it points, so that nothing cancels.
class Reflection {
 public:
  /// `columns` is [batch, length, 1].
  explicit Reflection(const Tensor& columns) {
    // A reflection doesn't depend on its column's scale, and the squares must stay in range.
    const Tensor scale = [&] {
      const Tape::Pause pause;
      return max(abs(columns), 1, true);
    }();
    const Tensor firstAxis = unitCorner(columns.shape()[1], 1);
    const Tensor isZero = scale == 0;
    const Tensor scaled = where(isZero, firstAxis, columns / where(isZero, 1, scale));
    const Tensor length = sqrt(sum(square(scaled), 1, true));
    normal_ = scaled + firstAxis * where(scaled > 0, length, -length);
    weight_ = 2 / sum(square(normal_), 1, true);
  }

  /// The reflected columns of matrices [batch, length, n].
  Tensor operator()(const Tensor& matrices) const {
    return matrices - normal_ * (weight_ * sum(normal_ * matrices, 1, true));
  }

 private:
  Tensor normal_;
  Tensor weight_;
};

}  // namespace

Tensor bandPart(const Tensor& a, int64_t numLower, int64_t numUpper) {
  const auto [rows, columns] = matrixSides("bandPart", a);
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
  const Tensor vectors = floatArgument("gramSchmidt", "xs", xs);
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

QR qr(const Tensor& x, bool fullMatrices) {
  const auto [m, n] = matrixSides("qr", x);
  Tensor rest = floatArgument("qr", "x", x);
  const int64_t steps = std::min(m, n);
  const int64_t k = fullMatrices ? m : steps;
  const Shape qShape = withMatrixSides(x.shape(), m, k);
  const Shape rShape = withMatrixSides(x.shape(), k, n);
  if (checkedSize("qr", qShape) == 0) return {zeros(qShape), zeros(rShape)};
  if (steps == 0) return {broadcastTo(eye(m), qShape), zeros(rShape)};

  // Each reflection finishes one row of r, and leaves a smaller matrix to do.
  std::vector<Reflection> reflections;
  Tensors rows;
  rest = reshape(rest, {-1, m, n});
  for (int64_t j = 0; j < steps; ++j) {
    rest = reflections.emplace_back(slice(rest, 0, {-1, -1, 1}))(rest);
    rows.push_back(pad(slice(rest, 0, {-1, 1}), {{0, 0}, {0, 0}, {j, 0}}));
    rest = slice(rest, {0, 1, 1});
  }
  const Tensor r = pad(concat(rows, 1), {{0, 0}, {0, k - steps}, {0, 0}});

  // q is their product. Taken last to first, they too work on a corner only.
  Tensor q = eye(m - steps, k - steps, {r.shape()[0]});
  for (int64_t j = steps - 1; j >= 0; --j) {
    q = reflections[j](pad(q, {{0, 0}, {1, 0}, {1, 0}}) + unitCorner(m - j, k - j));
  }
  return {reshape(q, qShape), reshape(r, rShape)};
}

}  // namespace weft::linalg

// Matrices that are large, empty, degenerate or not finite.
#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

using Factorization = Engine;

double largestIn(const Tensor& x) { return max(abs(x)).item<double>(); }

double distanceFromOrthonormal(const Tensor& columns) {
  return largestIn(matMul(columns, columns, true) - eye(columns.shape()[-1]));
}

TEST_F(Factorization, QrHoldsAtEachSizeAroundItsPanels) {
  Random random(1);
  for (const Device& target : cpuTargets()) {
    use(target);
    for (const Shape& shape :
         {Shape{5, 17}, {16, 16}, {33, 31}, {2, 32, 32}, {33, 100}, {70, 65}, {200, 4}, {3, 90}}) {
      const Tensor x = random.array(shape, DType::float32).toTensor();
      for (const bool isFull : {false, true}) {
        const auto [q, r] = linalg::qr(x, isFull);
        EXPECT_LE(largestIn(matMul(q, r) - x), 2e-5) << shape;
        EXPECT_LE(distanceFromOrthonormal(q), 2e-6) << shape;
        EXPECT_SAME(r, linalg::bandPart(r, 0, -1));
      }
    }
  }
}

TEST_F(Factorization, QrOfALargeMatrixHasTheSignsOfASmallOne) {
  const Tensor signs = where(range(0, 70) % 3 == 0, -1, 1);
  EXPECT_SAME(linalg::qr(diag(signs * 2)).r, diag(signs * -2));
  EXPECT_SAME(linalg::qr(zeros({70, 70})).q, -eye(70));
  for (const double scale : {1.0, 1e30, 1e-30}) {
    const auto [q, r] = linalg::qr(ones({40, 40}) * scale);
    // A sum of 40 equal terms may round the same way each time, on the scale of a column's length.
    EXPECT_LE(largestIn(matMul(q, r) / scale - 1), 40 * 0x1p-24 * std::sqrt(40));
    EXPECT_LE(distanceFromOrthonormal(q), 2e-6);
  }
}

TEST_F(Factorization, SvdHoldsForMatricesOfEveryRank) {
  Random random(2);
  for (int round = 0; round < 150; ++round) {
    const Shape shape{random.between(1, 9), random.between(1, 9)};
    const Tensor whole = round % 2 == 0 ? random.array(shape, DType::boolean).toTensor()
                                        : random.array(shape, DType::int32).toTensor();
    const Tensor a = round % 3 == 0 ? whole : linalg::bandPart(whole, 0, 1);
    const auto [u, s, vh] = linalg::svd(a, false);
    EXPECT_LE(largestIn(matMul(u * s, vh) - a), 1e-6 * largestIn(s)) << a;
    EXPECT_LE(distanceFromOrthonormal(u) + distanceFromOrthonormal(transpose(vh)), 1e-6) << a;
    EXPECT_SAME(topk(abs(s), s.size()).values, s);
  }
}

TEST_F(Factorization, AVectorIsOneRightHandSide) {
  const Tensor a = tensor({{2, 0}, {1, 4}});
  EXPECT_SAME(linalg::solve(a, {2, 9}), tensor({1, 2}));
  EXPECT_SAME(linalg::solve(stack({a, a * 2}), {2, 9}), tensor({{1, 2}, {0.5, 1}}));
  EXPECT_SAME(linalg::lstsq({{3, 4}}, {25}), tensor({3, 4}), 1e-6);
  EXPECT_SAME(linalg::lstsq(diag({1, 1e-3}), {1, 1}, 0.01), tensor({1, 0}));
}

TEST_F(Factorization, ScaleAloneMakesNothingSingular) {
  EXPECT_SAME(linalg::solve(diag({0x1p100, 0x1p-100}), {1, 1}), tensor({0x1p-100, 0x1p100}));
  const Tensor sizes = concat({fill({10}, 0x1p120), fill({10}, 0x1p-120)});
  EXPECT_SAME(linalg::det(diag(sizes)), 1);
}

TEST_F(Factorization, EmptyMatricesHaveNumPysResults) {
  const Tensor none = zeros({2, 0, 0});
  EXPECT_SAME(linalg::det(none), ones({2}));
  for (const Tensor& x :
       {linalg::inv(none), linalg::cholesky(none), linalg::eigh(none).eigenvectors}) {
    EXPECT_SAME(x, none);
  }
  EXPECT_SAME(linalg::solve(none, zeros({0})), zeros({2, 0}));
  EXPECT_SAME(linalg::lstsq(zeros({0, 3}), zeros({0})), zeros({3}));
  EXPECT_SAME(linalg::svd(zeros({0, 3})).vh, eye(3));
  EXPECT_SAME(linalg::svd(zeros({3, 0})).u, eye(3));
  const auto total = [](const Tensor& a) {
    return sum(linalg::det(a)) + sum(linalg::inv(a)) + sum(linalg::cholesky(a)) +
           sum(linalg::svd(a).s) + sum(linalg::eigh(a).eigenvalues) + sum(linalg::qr(a).q) +
           sum(linalg::solve(a, a)) + sum(linalg::lstsq(a, a));
  };
  for (const Tensor& a : {none, zeros({0, 2, 2})}) EXPECT_SAME(grad(total)(a), a);
}

TEST_F(Factorization, AMatrixThatIsNotFiniteSpoilsOnlyItsOwnResults) {
  for (const double bad : {kNaN, kInf}) {
    const Tensor a = stack({eye(20), where(eye(20) == 1, bad, 1) * bad});
    const Tensor b = ones({20});
    for (const Tensor& x :
         {linalg::svd(a).s, linalg::eigh(a).eigenvalues, linalg::lstsq(a, b), linalg::solve(a, b),
          linalg::det(a), linalg::inv(a), linalg::cholesky(a), linalg::qr(a).r}) {
      EXPECT_SAME(all(isFinite(x).reshape({2, -1}), 1), tensor({true, false}));
    }
  }
}

TEST_F(Factorization, GradientsOfValuesHoldWhereTheyRepeat) {
  const auto ofSvd = [](const Tensor& a) { return sum(square(linalg::svd(a).s)); };
  const auto ofEigh = [](const Tensor& a) { return sum(linalg::eigh(a).eigenvalues); };
  const auto ofQr = [](const Tensor& a) { return sum(square(linalg::qr(a).r)); };
  for (const Tensor& a : {eye(3), zeros({3, 3}), ones({3, 3}), ones({4, 2}), eye(2, 4)}) {
    EXPECT_SAME(grad(ofSvd)(a), a * 2, 1e-5);
    if (a.shape()[0] != a.shape()[1]) continue;
    EXPECT_SAME(grad(ofEigh)(a), eye(3), 1e-5);
  }
  for (const Tensor& a : {zeros({3, 2}), tensor({{0, 1}, {0, 2}})}) {
    EXPECT_SAME(grad(ofQr)(a), a * 2, 1e-5);
  }
}

TEST_F(Factorization, DetHasEveryDerivativeAtASingularMatrix) {
  // det(t e) is -12 t^4.
  const Tensor e = tensor({{0, 2, 1, 5}, {1, 7, 0, 1}, {0, 0, 3, 4}, {0, 0, 0, 2}});
  std::function<Tensor(const Tensor&)> f = [&](const Tensor& t) { return linalg::det(t * e); };
  for (const double expected : {0, 0, 0, -12 * 24, 0}) {
    f = grad(f);
    EXPECT_SAME(f(0), expected, 1e-6);
  }
}

}  // namespace
}  // namespace weft::test

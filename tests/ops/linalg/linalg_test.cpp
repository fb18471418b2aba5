// Matrices that have no one right factorisation, or whose squares are out of float32's range.
#include "support.h"

namespace weft::test {
namespace {

TEST(Linalg, QrFactorsSingularAndExtremeMatrices) {
  const Tensor plain = tensor({{1, 3, 2}, {-2, 0, 7}, {8, -9, 4}});
  const Tensor zeroColumn = tensor({{0, 1, 2}, {0, 3, 4}, {0, 5, 7}});
  for (const Tensor& x : {zeros({3, 2}), ones({12, 12}), zeroColumn, plain * 1e30, plain * 1e-30}) {
    const auto [q, r] = linalg::qr(x, true);
    const auto largest = [](const Tensor& t) { return max(abs(t)).item<double>(); };
    EXPECT_LE(largest(matMul(q, r) - x), 2e-6 * largest(x)) << x;
    EXPECT_LE(largest(matMul(q, transpose(q)) - eye(x.shape()[0])), 2e-6) << x;
    EXPECT_SAME(r, linalg::bandPart(r, 0, -1));
  }
}

TEST(Linalg, GramSchmidtKeepsNearlyDependentVectorsOrthogonal) {
  const Tensor basis = linalg::gramSchmidt(tensor({{1, 1e-4, 0}, {1, 0, 1e-4}, {2, 2e-4, 0}}));
  EXPECT_LE(max(abs(matMul(basis, transpose(basis)) - eye(3))).item<double>(), 1e-6);
}

TEST(Linalg, AnEmptyBatchOfHugeMatricesCostsNothing) {
  const Tensor x = zeros({0, 1 << 20, 1 << 20});
  EXPECT_EQ(linalg::qr(x).q.shape(), x.shape());
  EXPECT_EQ(linalg::bandPart(x, 1, 1).shape(), x.shape());
}

}  // namespace
}  // namespace weft::test

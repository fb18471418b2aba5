// Sizes around each tile, block and chunk, against a plain loop. Small whole numbers sum exactly.
#include "base/memory/heap.h"
#include "support.h"

namespace weft::test {
namespace {

using MatrixProducts = OnEveryDevice;

struct ProductSize {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

Tensor wholeMatrix(int64_t rows, int64_t columns, uint64_t seed) {
  return randomUniform({rows, columns}, -4, 5, DType::int32, seed).cast(DType::float32);
}

Tensor productByLoops(const Tensor& a, const Tensor& b, const ProductSize& size) {
  const float* left = a.data<float>().data();
  const float* right = b.data<float>().data();
  std::vector<double> sums;
  sums.reserve(size.rows * size.columns);
  for (int64_t i = 0; i < size.rows; ++i) {
    for (int64_t j = 0; j < size.columns; ++j) {
      double sum = 0;
      for (int64_t k = 0; k < size.depth; ++k) {
        sum += left[i * size.depth + k] * right[k * size.columns + j];
      }
      sums.push_back(sum);
    }
  }
  return tensor(sums, {size.rows, size.columns});
}

void expectRightProducts(const ProductSize& size, std::initializer_list<int> layouts) {
  const Tensor a = wholeMatrix(size.rows, size.depth, 1);
  const Tensor b = wholeMatrix(size.depth, size.columns, 2);
  const Tensor bias = wholeMatrix(1, size.columns, 3);
  const Tensor plain = productByLoops(a, b, size);
  for (const int layout : layouts) {
    SCOPED_TRACE(toString({size.rows, size.depth, size.columns, layout}));
    const bool flipA = layout % 2 == 1;
    const bool flipB = layout >= 2;
    const Tensor left = flipA ? transpose(a) : a;
    const Tensor right = flipB ? transpose(b) : b;
    // Slopes that aren't 0 lose nothing of the product.
    EXPECT_SAME(
        fused::matMul(left, right, {flipA, flipB, bias, fused::Activation::prelu, bias + 5}),
        prelu(plain + bias, bias + 5));
  }
}

TEST_P(MatrixProducts, AreRightAroundTheTile) {
  for (int64_t rows = 1; rows <= 7; ++rows) {
    for (const int64_t columns : {1, 3, 4, 8, 15, 16, 17, 24, 33, 73}) {
      expectRightProducts({rows, 1 + (rows * columns) % 19, columns},
                          {0, 1 + static_cast<int>(rows + columns) % 3});
    }
  }
}

TEST_P(MatrixProducts, AreRightAcrossBlocksChunksAndParts) {
  setNumThreads(kHasThreads ? 3 : 1);
  for (const ProductSize size : {ProductSize{200, 3, 5},
                                 {13, 5, 70},
                                 {5, 256, 3},
                                 {2, 257, 19},
                                 {1, 530, 66},
                                 {67, 530, 1},
                                 {5, 4100, 2},
                                 {1, 1100, 1},
                                 {3, 300, 9},
                                 {3, 0, 2}}) {
    expectRightProducts(size, {0, 3});
  }
  expectRightProducts({13, 258, 130}, {1});
}

TEST_P(MatrixProducts, PassOnNaNAndInfinityToTheirOwnSumsOnly) {
  const Tensor a = tensor({{1, kInf, 0}, {1, 2, 3}, {kNaN, 0, 0}});
  const Tensor b = tensor({{1, 1, 1}, {0, 1, -1}, {1, 1, 1}});
  const Tensor product = tensor({{kNaN, kInf, -kInf}, {4, 6, 2}, {kNaN, kNaN, kNaN}});
  EXPECT_SAME(matMul(a, b), product);
  EXPECT_SAME(matMul(a, transpose(b), false, true), product);
  EXPECT_SAME(fused::matMul(a, b, {.activation = fused::Activation::relu6}), relu6(product));
}

/// `odd` is too large for a narrower type to hold its products, or makes an int32's wrap.
template <class T>
void expectRightPlainProducts(const ProductSize& size, T odd) {
  SCOPED_TRACE(toString({size.rows, size.depth, size.columns}));
  const Tensor smallA = wholeMatrix(size.rows, size.depth, 1);
  const Tensor smallB = wholeMatrix(size.depth, size.columns, 2);
  const auto scaled = [&](const Tensor& small, int64_t by) {
    std::vector<T> values;
    for (const float value : small.data<float>())
      values.push_back(static_cast<T>(static_cast<int64_t>(value) * by));
    return values;
  };
  const auto by = static_cast<int64_t>(odd);
  const Tensor a = tensor(scaled(smallA, by), smallA.shape(), kDTypeOf<T>);
  const Tensor b = tensor(scaled(smallB, by), smallB.shape(), kDTypeOf<T>);
  const std::vector<T> expected = scaled(productByLoops(smallA, smallB, size), by * by);
  for (const Tensor& product : {matMul(a, b), matMul(transpose(a), transpose(b), true, true),
                                einsum("ij,kj->ik", a, transpose(b))}) {
    ASSERT_EQ(product.dtype(), kDTypeOf<T>);
    EXPECT_EQ(product.toVector<T>(), expected);
  }
}

TEST_P(MatrixProducts, AreExactInInt32Int64AndFloat64) {
  setNumThreads(kHasThreads ? 3 : 1);
  for (const ProductSize size : {ProductSize{1, 5, 2},
                                 {3, 2, 9},
                                 {4, 7, 8},
                                 {9, 300, 1},
                                 {5, 0, 3},
                                 {2, 4200, 17},
                                 {41, 9, 75}}) {
    expectRightPlainProducts<int32_t>(size, 100003);
    expectRightPlainProducts<int64_t>(size, 50000017);
    expectRightPlainProducts<double>(size, 1000003);
  }
}

WEFT_TEST_ON(MatrixProducts, cpuTargets());

TEST(MatMul, KeepsLongSumsAccurate) {
  constexpr int64_t kDepth = 200000;
  // Equal terms round the same way each time, the worst case: a plain loop in float is off by one
  // part in 1,000 here, and the 256 terms that a tile sums at once by two or three in a million.
  EXPECT_NEAR(dot(fill({kDepth}, 0.1), ones({kDepth})).item<double>() / kDepth, 0.1, 1e-7);
  const Tensor product = matMul(fill({1, kDepth}, 0.1), ones({kDepth, 2}));
  EXPECT_NEAR(product.toVector<double>()[1] / kDepth, 0.1, 3e-7);
}

TEST(MatMul, KeepsPackedWeightsFromTheirSecondUseUntilTheyGo) {
  const Tensor x = ones({2, 40});
  heap::release();  // Otherwise the count would fall whenever freed blocks were given back.
  const auto kept = [before = memory().numBytesCached] { return memory().numBytesCached - before; };
  {
    const Tensor weights = wholeMatrix(40, 64, 1);
    const Tensor first = matMul(x, weights);
    EXPECT_EQ(kept(), 0);
    EXPECT_SAME(matMul(x, weights), first);
    EXPECT_EQ(kept(), weights.size() * 4);
    // The same buffer in another shape is other weights.
    const Tensor reshaped = reshape(weights, {64, 40});
    const Tensor expected = productByLoops(x, transpose(reshaped), {2, 40, 64});
    EXPECT_SAME(matMul(tile(x, {4, 1}), reshaped, false, true), tile(expected, {4, 1}));
    EXPECT_SAME(matMul(tile(x, {4, 1}), reshaped, false, true), tile(expected, {4, 1}));
  }
  EXPECT_EQ(kept(), 0);
}

TEST(MatMul, WrapsIntegersAndCountsBools) {
  EXPECT_SAME(matMul(ints({{2147483647, 1}}), ints({{2147483647}, {16777216}})),
              ints({{16777217}}));
  const Tensor flags = tensor({true, true, false});
  EXPECT_SAME(dot(flags, flags), ints(2));
}

TEST(MatMul, PromotesWideAndNarrowDTypes) {
  const Tensor big = tensor(std::vector<int64_t>{3037000499, 1}, {2}, DType::int64);
  EXPECT_EQ(dot(big, big).item<int64_t>(), int64_t{3037000499} * 3037000499 + 1);
  EXPECT_EQ(outerProduct(big, big).toVector<int64_t>()[0], int64_t{3037000499} * 3037000499);
  const Tensor pixels = tensor({200, 255}, DType::uint8);
  EXPECT_SAME(dot(pixels, pixels), ints(105025));
  const Tensor fine = tensor(std::vector{1 + 0x1p-40, -1.0}, {2}, DType::float64);
  EXPECT_EQ(dot(fine, ones({2}, DType::float16)).item<double>(), 0x1p-40);
  EXPECT_EQ(fused::matMul(-fine, ones({2}), {.activation = "leakyrelu"}).item<double>(),
            -0x1p-40 * 0.2);
  EXPECT_EQ(fused::matMul(ones({1, 1}), ones({1, 2}), {.bias = fine}).toVector<double>()[0],
            2 + 0x1p-40);
  EXPECT_EQ(grad([&](const Tensor& x) { return dot(x, fine); })(fine).toVector<double>(),
            fine.toVector<double>());
  EXPECT_EQ(conv1d(ones({2, 1}, DType::bfloat16), reshape(fine, {2, 1, 1}), 1, 0).item<double>(),
            0x1p-40);
  EXPECT_SAME(conv2d(ones({1, 1, 2}, DType::float16), ones({1, 1, 2, 1}, DType::float16), 1, 0),
              tensor({{{2}}}));
}

TEST(MatMul, SumsItsGradientOverABroadcastBatch) {
  const auto product = [](const Tensor& b) { return matMul(tensor({{{1, 2}}, {{3, 4}}}), b); };
  EXPECT_SAME(grad(product)(ones({2, 1})), tensor({{4}, {6}}));
}

TEST(MatMul, SpendsNoTimeOnEmptyAxes) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(matMul(zeros({kHuge, 0, 2}), ones({2, 3})).shape(), Shape({kHuge, 0, 3}));
}

}  // namespace
}  // namespace weft::test

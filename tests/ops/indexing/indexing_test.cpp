// Scans, scatters and searches, where tfjs is no reference: it is wrong there, or has no answer.
#include "support.h"

namespace weft::test {
namespace {

TEST(Accumulating, StaysAccurateAtAnyLength) {
  constexpr int64_t kLength = 100000;
  const Tensor tenths = fill({kLength}, 0.1);
  const Tensor ids = zeros({kLength}, DType::int32);
  const auto errorOf = [](const Tensor& total, int64_t terms) {
    return std::abs(total.toVector<double>().back() / (0.1 * static_cast<double>(terms)) - 1);
  };
  EXPECT_LT(errorOf(cumsum(tenths), kLength), 1e-6);
  EXPECT_LT(errorOf(cumsum(reshape(tenths, {-1, 2})), kLength / 2), 1e-6);
  EXPECT_LT(errorOf(scatterND(ids, tenths, {1}), kLength), 1e-6);
  EXPECT_LT(errorOf(bincount(ids, tenths, 1), kLength), 1e-6);
  EXPECT_LT(errorOf(unsortedSegmentSum(reshape(tenths, {-1, 40}), slice(ids, 0, kLength / 40), 1),
                    kLength / 40),
            1e-6);
}

TEST(Accumulating, KeepsSpecialValuesToThemselves) {
  EXPECT_SAME(cumsum({1, kInf, 2, -kInf}, 0, {.exclusive = true}), {0, 1, kInf, kInf});
  EXPECT_SAME(unsortedSegmentSum({kNaN, 1, kInf, kNaN}, ints({0, 1, 2, -1}), 3), {kNaN, 1, kInf});
  const auto summed = [](const Tensor& x) { return unsortedSegmentSum(x, ints({0, -1}), 1); };
  EXPECT_SAME(grad(summed)({1, 2}, {kInf}), {kInf, 0});
}

TEST(Accumulating, WrapsIntegers) {
  EXPECT_SAME(cumsum(ints({2147483647, 1})), ints({2147483647, -2147483648}));
  EXPECT_SAME(cumprod(ints({2147483647, 2147483647})), ints({2147483647, 1}));
}

TEST(Ordering, PutsEveryNaNAboveEveryNumber) {
  const ValuesAndIndices top = topk({-0.0, -kNaN, kInf, 0, kNaN, -kInf}, 6);
  EXPECT_SAME(top.values, {kNaN, kNaN, kInf, 0, 0, -kInf});
  EXPECT_SAME(top.indices, ints({1, 4, 2, 0, 3, 5}));

  std::vector<float> row(200, 1);
  row[150] = row[70] = static_cast<float>(kNaN);
  EXPECT_SAME(topk(tensor(row), 1).indices, ints({70}));
  for (const int64_t k : {3, 20}) {
    EXPECT_SAME(slice(topk(tensor(row), k).indices, 0, 3), ints({70, 150, 0}));
  }

  const Tensor sorted{-kInf, -0.0, 0, kInf, kNaN, kNaN};
  EXPECT_SAME(lowerBound(sorted, {-kInf, 0, kInf, -kNaN}), ints({0, 1, 3, 4}));
  EXPECT_SAME(upperBound(sorted, {-kInf, -0.0, kInf, -kNaN}), ints({1, 3, 4, 6}));
}

TEST(Ordering, ALoneRowServesValuesOfAnyShape) {
  EXPECT_SAME(searchSorted({1, 3, 5}, {{0, 2}, {4, 6}}), ints({{0, 1}, {2, 3}}));
  EXPECT_SAME(searchSorted({1, 3, 5}, 4), ints(2));
  EXPECT_SAME(searchSorted(zeros({0}), {4}), ints({0}));
  EXPECT_SAME(upperBound(ints({16777216, 16777217}), ints({16777216})), ints({1}));
}

TEST(Indexing, MovesStrings) {
  const Tensor words = tensor({"a", "b", "c"});
  EXPECT_SAME(tensorScatterUpdate(words, ints({1}), tensor({"é"})), tensor({"a", "é", "c"}));
  EXPECT_SAME(booleanMask(words, tensor({true, false, true})), tensor({"a", "c"}));
  EXPECT_SAME(setdiff1d(words, tensor({"b", "d"})).values, tensor({"a", "c"}));
  EXPECT_SAME(sparseToDense(ints(1), scalar("a"), {2}), tensor({"", "a"}));
}

TEST(Indexing, TakesNoTimeOverAHugeEmptyTensor) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const Tensor none = zeros({0}, DType::int32);
  EXPECT_EQ(cumsum(zeros({kHuge, 0})).shape(), Shape({kHuge, 0}));
  EXPECT_EQ(topk(zeros({kHuge, 0}), 0).values.shape(), Shape({kHuge, 0}));
  EXPECT_EQ(unique(zeros({kHuge, 2, 0}), 1).values.shape(), Shape({kHuge, 1, 0}));
  EXPECT_EQ(unique(zeros({kHuge, 0, 2}), 1).values.shape(), Shape({kHuge, 0, 2}));
  EXPECT_EQ(searchSorted(zeros({kHuge, 0}), zeros({kHuge, 0})).shape(), Shape({kHuge, 0}));
  EXPECT_EQ(unsortedSegmentSum(zeros({0, 0}), none, kHuge).shape(), Shape({kHuge, 0}));
  EXPECT_EQ(denseBincount(reshape(none, {kHuge, 0}), {}, 0).shape(), Shape({kHuge, 0}));
  EXPECT_EQ(oneHot(none, 2147483647).shape(), Shape({0, 2147483647}));
}

}  // namespace
}  // namespace weft::test

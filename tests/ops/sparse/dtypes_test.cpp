// Sparse and ragged tensors in 64 bits and in the narrow dtypes.
#include "support.h"

namespace weft::test {
namespace {

TEST(SparseDTypes, ValuesKeepTheirsAndIndicesMayBeAnyIntegers) {
  for (const auto& [kept, index] : {std::pair(DType::float64, DType::int64),
                                    {DType::int64, DType::uint8},
                                    {DType::uint8, DType::int64},
                                    {DType::float16, DType::int16}}) {
    const auto of = [dtype = kept](const Literal& values) { return tensor(values, dtype); };
    const auto at = [dtype = index](const Literal& values) { return tensor(values, dtype); };
    const Tensor splits = at({0, 1, 3});
    const GatheredRagged gathered = raggedGather({splits}, of({5, 6, 7}), at({1}));
    EXPECT_SAME(gathered.outputNestedSplits[0], ints({0, 2}));
    EXPECT_SAME(gathered.outputDenseValues, of({6, 7}));
    EXPECT_SAME(raggedTensorToTensor({}, of({5, 6, 7}), 9, {splits}, {"ROW_SPLITS"}),
                of({{5, 9}, {6, 7}}));
    EXPECT_SAME(
        raggedTensorToTensor({}, of({5}), 9, {at(2), at({1})}, {"FIRST_DIM_SIZE", "VALUE_ROWIDS"}),
        of({{9}, {5}}));

    const sparse::FilledRows filled =
        sparse::sparseFillEmptyRows(at({{1, 1}}), of({5}), at({2, 2}), 9);
    EXPECT_SAME(filled.outputIndices, ints({{0, 0}, {1, 1}}));
    EXPECT_SAME(filled.outputValues, of({9, 5}));
    EXPECT_SAME(sparse::sparseReshape(at({{1, 2}}), at({2, 3}), {-1}).outputIndices, ints({{5}}));
    EXPECT_SAME(sparse::sparseSegmentSum({1, 2, 4}, at({0, 2}), at({1, 1})), {0, 5});
    EXPECT_SAME(string::stringNGrams({"a", "b", "c"}, splits, "-", {2}).nGrams, tensor({"b-c"}));
  }
}

TEST(SparseDTypes, AnIndexPastInt32IsNeverWrapped) {
  constexpr int64_t kFar = (int64_t{1} << 32) + 1;
  const auto at = [](const Literal& values) { return tensor(values, DType::int64); };
  EXPECT_REFUSED(raggedGather({at({0, 1, 2})}, {5, 6}, at({kFar})), "raggedGather", "4294967297");
  EXPECT_REFUSED(raggedTensorToTensor({}, {5}, 0, {at({0, kFar})}, {"ROW_SPLITS"}), "4294967297");
  EXPECT_REFUSED(sparse::sparseFillEmptyRows(at({{0, kFar}}), {5}, {2, 2}, 0), "4294967297");
  EXPECT_REFUSED(sparse::sparseReshape(at({{kFar}}), {2}, {2}), "4294967297");
  EXPECT_REFUSED(sparse::sparseSegmentSum({1, 2}, at({kFar}), {0}), "4294967297");
  EXPECT_REFUSED(string::stringNGrams({"a"}, at({0, kFar}), "", {1}), "4294967297");
  EXPECT_SAME(
      sparse::sparseReshape(at({{kFar}}), at({int64_t{1} << 33}), {-1, 1 << 16}).outputIndices,
      ints({{1 << 16, 1}}));
}

TEST(SparseDTypes, SumsAreExactIn64Bits) {
  const Tensor wholes = tensor({INT64_MAX, INT64_MAX - 2, -5}, DType::int64);
  EXPECT_EQ(sparse::sparseSegmentSum(wholes, {0, 2}, {0, 0}).item<int64_t>(), INT64_MAX - 5);
  EXPECT_EQ(sparse::sparseSegmentMean(wholes, {0, 1}, {0, 0}).item<int64_t>(), INT64_MAX - 1);
  EXPECT_SAME(sparse::sparseSegmentMean(ints({INT32_MAX}), {0, 0}, {0, 0}), ints({INT32_MAX}));
  EXPECT_REFUSED(sparse::sparseSegmentSum(ints({INT32_MAX}), {0, 0}, {0, 0}), "sparseSegmentSum",
                 "cast");

  const Tensor reals = tensor({1, 0x1p-50, 2}, DType::float64);
  const auto mean = [](const Tensor& x) {
    return sparse::sparseSegmentMean(x, {0, 1, 2}, {0, 0, 0});
  };
  EXPECT_EQ(mean(reals).item<double>(), (3 + 0x1p-50) / 3);
  EXPECT_SAME(grad(mean)(reals), fill({3}, 1.0 / 3, DType::float64));
}

TEST(SparseDTypes, RangesAreExactIn64Bits) {
  const Tensor wholes = raggedRange(tensor({INT64_MAX - 3, INT64_MIN}, DType::int64), INT64_MAX,
                                    tensor({2, INT64_MAX}, DType::int64))
                            .rtDenseValues;
  EXPECT_EQ(wholes.toVector<int64_t>(),
            std::vector<int64_t>({INT64_MAX - 3, INT64_MAX - 1, INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_SAME(raggedRange(0, tensor({2}, DType::int64)).rtDenseValues,
              tensor({0, 1}, DType::int64));
  EXPECT_SAME(raggedRange(0.1, tensor({2}, DType::float64)).rtDenseValues,
              tensor({0.1, 1.1}, DType::float64));
  EXPECT_SAME(raggedRange(tensor({254}, DType::uint8), 257).rtDenseValues, ints({254, 255, 256}));
}

}  // namespace
}  // namespace weft::test

// Gathers, scatters, searches and counts in 64 bits and in the narrow dtypes.
#include <map>
#include <numeric>
#include <random>

#include "support.h"

namespace weft::test {
namespace {

using IndexingDTypes = OnEveryDevice;
using Wholes = std::vector<int64_t>;

constexpr int64_t kPastDouble = (int64_t{1} << 60) + 1;
constexpr int64_t kWrapsToOne = (int64_t{1} << 32) + 1;

TEST_P(IndexingDTypes, MovingKeepsEach) {
  for (const DType dtype : {DType::int64, DType::float64, DType::uint8, DType::int8, DType::int16,
                            DType::uint16, DType::float16, DType::bfloat16}) {
    SCOPED_TRACE(dtype);
    const auto of = [&](const Literal& values) { return tensor(values, dtype); };
    const Tensor x = of({{1, 2}, {3, 4}, {1, 2}});
    EXPECT_SAME(gather(x, {1, 0}, 1), of({{2, 1}, {4, 3}, {2, 1}}));
    EXPECT_SAME(gatherND(x, {{1, 0}, {2, 1}}), of({3, 2}));
    EXPECT_SAME(booleanMask(x, {0, 1, 0}), of({{3, 4}}));
    EXPECT_SAME(tensorScatterUpdate(x, {2}, of({{7, 8}})), of({{1, 2}, {3, 4}, {7, 8}}));
    EXPECT_SAME(sparseToDense({1}, of({5}), {3}, 9), of({9, 5, 9}));
    EXPECT_SAME(unique(x).values, of({{1, 2}, {3, 4}}));
    EXPECT_SAME(setdiff1d(of({1, 2, 3}), of({2})).values, of({1, 3}));
    EXPECT_SAME(topk(of({5, 9, 7}), 2).values, of({9, 7}));
    EXPECT_SAME(oneHot({1}, 2, 7, 3, dtype), of({{3, 7}}));
    EXPECT_SAME(searchSorted(of({1, 3, 5}), of({4})), ints({2}));
  }
  EXPECT_EQ(gather(tensor({0, kPastDouble}, DType::int64), 1).item<int64_t>(), kPastDouble);
  EXPECT_EQ(oneHot({0}, 2, kPastDouble, -kPastDouble, DType::int64).toVector<int64_t>(),
            Wholes({kPastDouble, -kPastDouble}));
  EXPECT_EQ(sparseToDense({0}, tensor({1}, DType::int64), {2}, kPastDouble).toVector<int64_t>(),
            Wholes({1, kPastDouble}));
  EXPECT_SAME(sparseToDense({0}, tensor({1}, DType::float64), {2}, 0.1),
              tensor({1, 0.1}, DType::float64));
}

TEST_P(IndexingDTypes, IndicesMayBeAnyIntegers) {
  for (const DType dtype : {DType::int64, DType::uint8, DType::int8, DType::int16, DType::uint16}) {
    SCOPED_TRACE(dtype);
    const Tensor at = tensor({2, 0, 2}, dtype);
    const Tensor x{10, 20, 30};
    EXPECT_SAME(gather(x, at), {30, 10, 30});
    EXPECT_SAME(grad([&](const Tensor& y) { return gather(y, at); })(x), {1, 0, 2});
    EXPECT_SAME(gatherND(x, expandDims(at, 1)), {30, 10, 30});
    EXPECT_SAME(scatterND(at, x, {3}), {20, 0, 40});
    EXPECT_SAME(tensorScatterUpdate(x, at, {1, 2, 3}), {2, 20, 3});
    EXPECT_SAME(sparseToDense(at, x, {3}), {20, 0, 30});
    EXPECT_SAME(unsortedSegmentSum(x, at, 3), {20, 0, 40});
    EXPECT_SAME(grad([&](const Tensor& y) { return unsortedSegmentSum(y, at, 2); })(x), {0, 1, 0});
    EXPECT_SAME(bincount(at, {}, 3), {1, 0, 2});
    EXPECT_SAME(denseBincount(at, {}, 3, true), {1, 0, 1});
    EXPECT_SAME(oneHot(at, 3), ints({{0, 0, 1}, {1, 0, 0}, {0, 0, 1}}));
    EXPECT_SAME(inTopK(eye(3), at), tensor({false, false, true}));
  }
}

TEST_P(IndexingDTypes, AnIndexPastInt32IsNeverWrapped) {
  const Tensor at = tensor({kWrapsToOne}, DType::int64);
  const Tensor x{10, 20};
  EXPECT_REFUSED(gather(x, at), "4294967297");
  EXPECT_REFUSED(gather(x, tensor({1 - (int64_t{1} << 32)}, DType::int64)), "-4294967295");
  EXPECT_REFUSED(gatherND(x, at), "gatherND", "4294967297");
  EXPECT_REFUSED(scatterND(at, {1}, {2}), "scatterND", "4294967297");
  EXPECT_REFUSED(tensorScatterUpdate(x, at, {1}), "tensorScatterUpdate", "4294967297");
  EXPECT_REFUSED(sparseToDense(at, 1, {2}), "sparseToDense", "4294967297");
  EXPECT_REFUSED(bincount(tensor({INT64_MIN}, DType::int64), {}, 2), "bincount", "negative");
  // These leave out whatever is past their range.
  EXPECT_SAME(unsortedSegmentSum({5}, at, 2), {0, 0});
  EXPECT_SAME(unsortedSegmentSum(ones({1, 40}), at, 2), zeros({2, 40}));
  EXPECT_SAME(bincount(at, {}, 2), {0, 0});
  EXPECT_SAME(oneHot(at, 2), ints({{0, 0}}));
  EXPECT_SAME(inTopK({{1, 2}}, at), tensor({false}));
}

/// Compares the ops that order elements with the standard library's sorts and searches.
template <class T>
void checkOrderOf(const std::vector<T>& values) {
  const Tensor x = tensor(values, kDTypeOf<T>);
  std::vector<int32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t i) { return values[i]; });
  for (const int k : {1, 16, 17, 100, 700}) {
    const ValuesAndIndices top = topk(x, k);
    EXPECT_EQ(top.indices.toVector<int32_t>(), std::vector(order.begin(), order.begin() + k));
    EXPECT_EQ(top.values.toVector<T>().back(), values[order[k - 1]]);
  }

  std::vector<T> sorted = values;
  std::ranges::sort(sorted);
  std::vector<int64_t> below;
  std::vector<int64_t> notAbove;
  std::vector<T> distinct;
  for (const T value : values) {
    below.push_back(std::ranges::lower_bound(sorted, value) - sorted.begin());
    notAbove.push_back(std::ranges::upper_bound(sorted, value) - sorted.begin());
    if (std::ranges::count(distinct, value) == 0) distinct.push_back(value);
  }
  const Tensor sequence = tensor(sorted, kDTypeOf<T>);
  EXPECT_EQ(lowerBound(sequence, x).toVector<int64_t>(), below);
  EXPECT_EQ(upperBound(sequence, x).toVector<int64_t>(), notAbove);
  EXPECT_EQ(unique(x).values.toVector<T>(), distinct);
}

TEST_P(IndexingDTypes, OrderIsExactIn64Bits) {
  std::mt19937 random(1);
  Wholes wholes;
  std::vector<double> reals;
  for (int i = 0; i < 700; ++i) {
    const int sign = random() % 2 == 0 ? 1 : -1;
    wholes.push_back(sign * (kPastDouble + static_cast<int64_t>(random() % 200)));
    reals.push_back(sign * (1 + static_cast<double>(random() % 200) * 0x1p-52));
  }
  wholes[0] = INT64_MIN;
  wholes[1] = INT64_MAX;
  checkOrderOf(wholes);
  checkOrderOf(reals);

  const Tensor odd = tensor({-0.0, -kNaN, kInf, 0, kNaN}, DType::float64);
  EXPECT_SAME(topk(odd, 5).indices, ints({1, 4, 2, 0, 3}));
  EXPECT_SAME(unique(odd).indices, ints({0, 1, 2, 0, 1}));
}

TEST_P(IndexingDTypes, ASearchRoundsNeitherSide) {
  const Tensor wholes =
      tensor({kPastDouble - 2, kPastDouble - 1, kPastDouble, INT64_MAX}, DType::int64);
  const Tensor reals = tensor({0x1p60, 0x1p63, kNaN}, DType::float64);
  EXPECT_SAME(lowerBound(wholes, reals), ints({1, 4, 4}));
  EXPECT_SAME(upperBound(wholes, reals), ints({2, 4, 4}));
  EXPECT_SAME(lowerBound(reals, wholes), ints({0, 0, 1, 1}));
  EXPECT_SAME(upperBound(reals, wholes), ints({0, 1, 1, 1}));
  EXPECT_SAME(upperBound(ints({16777216, 16777217}), {16777216}), ints({1}));
  EXPECT_SAME(lowerBound(wholes, kPastDouble), ints(2));
  EXPECT_SAME(lowerBound(tensor({0.1, 0.2}, DType::float64), 0.1), ints(0));
}

TEST_P(IndexingDTypes, SumsAreExactIn64Bits) {
  for (const int64_t width : {1, 3, 40}) {
    const auto rows = [&](const Literal& values, DType dtype) {
      return tile(expandDims(tensor(values, dtype), 1), {1, width});
    };
    EXPECT_EQ(unsortedSegmentSum(rows({kPastDouble, 5, 2}, DType::int64), {0, 1, 0}, 1)
                  .toVector<int64_t>(),
              Wholes(width, kPastDouble + 2));
    EXPECT_SAME(scatterND({0, 0}, rows({1, 0x1p-50}, DType::float64), {1, width}),
                rows({1 + 0x1p-50}, DType::float64));
    EXPECT_SAME(unsortedSegmentSum(rows({200, 200}, DType::uint8), {0, 0}, 1),
                rows({400}, DType::int32));

    // Only the whole sum has to fit.
    EXPECT_SAME(
        unsortedSegmentSum(rows({INT32_MAX, 1, -1, INT32_MIN}, DType::int32), {0, 0, 0, 1}, 2),
        rows({INT32_MAX, INT32_MIN}, DType::int32));
    EXPECT_REFUSED(unsortedSegmentSum(rows({INT32_MAX, 1}, DType::int32), {0, 0}, 1),
                   "unsortedSegmentSum", "cast", "int64");
    EXPECT_REFUSED(unsortedSegmentSum(rows({INT64_MAX, 1}, DType::int64), {0, 0}, 1), "cast",
                   "float64");
    EXPECT_REFUSED(scatterND({0, 0}, rows({INT32_MIN, -1}, DType::int32), {1, width}), "scatterND",
                   "cast");
  }
  EXPECT_EQ(bincount({0, 0}, tensor({kPastDouble, 2}, DType::int64), 1).item<int64_t>(),
            kPastDouble + 2);
  EXPECT_REFUSED(bincount({0, 0}, ints({INT32_MAX, 1}), 1), "bincount", "cast");
}

TEST_P(IndexingDTypes, GradientsKeepTheirDType) {
  using Function = std::function<Tensor(const Tensor&)>;
  const std::vector<std::pair<Function, std::array<double, 3>>> cases{
      {[](const Tensor& x) {
         return gather(x, {2, 2, 0});
       },
       {1, 0, 2}},
      {[](const Tensor& x) { return topk(x, 2).values; }, {0, 1, 1}},
      {[](const Tensor& x) {
         return unsortedSegmentSum(x, {0, 5, 0}, 1);
       },
       {1, 0, 1}},
      {[](const Tensor& x) {
         return bincount({0, 5, 0}, x, 1);
       },
       {1, 0, 1}},
      {[](const Tensor& x) { return tensorScatterUpdate(x, {1}, slice(x, 0, 1)); }, {2, 0, 1}},
      {[](const Tensor& x) { return diag(x); }, {1, 1, 1}},
  };
  for (const auto& [dtype, dy] :
       std::map<DType, double>{{DType::float64, 0.1}, {DType::float16, 0.5}}) {
    for (const auto& [op, uses] : cases) {
      const Tensor x = tensor({1, 2, 3}, dtype);
      EXPECT_SAME(grad(op)(x, fill(op(x).shape(), dy, dtype)),
                  tensor({uses[0] * dy, uses[1] * dy, uses[2] * dy}, dtype));
    }
  }
}

WEFT_TEST_ON(IndexingDTypes, devices());

}  // namespace
}  // namespace weft::test

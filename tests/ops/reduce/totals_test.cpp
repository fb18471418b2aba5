// Reductions in 64 bits, and sums of integers at the edge of their range.
#include <cmath>

#include "support.h"

namespace weft::test {
namespace {

constexpr int64_t kPastExactDoubles = (int64_t{1} << 53) + 1;

/// A shape and its axes for each way in which a reduction is cut up.
const std::vector<std::pair<Shape, std::vector<int>>> kLayouts{
    {{1, 70001, 1}, {1}}, {{300, 7, 1}, {1}},    {{3, 5000, 3}, {1}},   {{2, 70, 2100}, {1}},
    {{40, 5, 6}, {1}},    {{3, 11, 40}, {0, 2}}, {{3000, 2, 3}, {0, 2}}};

/// `join` of the elements that go into each result, in order.
template <class Total, class T, class Join>
std::vector<Total> foldedByLoop(const std::vector<T>& values, const Shape& shape, bool isMiddle,
                                Total start, const Join& join) {
  std::vector<Total> totals(isMiddle ? shape[0] * shape[2] : shape[1], start);
  for (int64_t i = 0; i < shape.elements(); ++i) {
    const int64_t across = i / shape[2] / shape[1] * shape[2] + i % shape[2];
    Total& total = totals[isMiddle ? across : i / shape[2] % shape[1]];
    total = join(total, values[i]);
  }
  return totals;
}

class Totals : public OnEveryDevice {};
WEFT_TEST_ON(Totals, devices());

class WideTotals : public Engine {};

TEST_F(WideTotals, Int64IsExactOnAnyAxes) {
  for (const auto& [shape, axes] : kLayouts) {
    std::vector<int64_t> values(shape.elements());
    for (int64_t i = 0; i < shape.elements(); ++i) values[i] = (1LL << 45) + i * 7919 % 10007 * 2;
    const Tensor x = tensor(values, shape, "int64");
    for (int64_t& value : values) ++value;
    const auto expected = [&, &dims = shape, isMiddle = axes.size() == 1](int64_t start,
                                                                          auto join) {
      return foldedByLoop(values, dims, isMiddle, start, join);
    };
    EXPECT_EQ(sum(x + 1, axes).toVector<int64_t>(), expected(0, std::plus()));
    EXPECT_EQ(max(x + 1, axes).toVector<int64_t>(),
              expected(0, [](int64_t a, int64_t b) { return std::max(a, b); }));
    EXPECT_EQ(min(x + 1, axes).toVector<int64_t>(),
              expected(INT64_MAX, [](int64_t a, int64_t b) { return std::min(a, b); }));
    EXPECT_EQ(prod(x + 1, axes).toVector<int64_t>(),
              expected(1, [](uint64_t a, uint64_t b) { return static_cast<int64_t>(a * b); }));
    const Tensor small = cast(x - (1LL << 45), "int32");
    EXPECT_SAME(argMax(x, 1), argMax(small, 1));
    EXPECT_SAME(argMin(cast(x, "float64"), 1), argMin(small, 1));
    EXPECT_SAME(sum(x % 4 == 0, axes), sum(small % 4 == 0, axes));
  }
}

TEST_F(WideTotals, AFloat64SumLosesNothingOnTheWay) {
  for (const auto& [shape, axes] : kLayouts) {
    const Tensor total = sum(fill(shape, 0.1, "float64"), axes);
    const int64_t count = shape.elements() / total.size();
    EXPECT_SAME(total, fill(total.shape(), 0.1 * static_cast<double>(count), "float64"));
  }
  EXPECT_EQ(sum(tensor({1e16, 1, -1e16}, "float64")).item<double>(), 1);
}

TEST_F(WideTotals, Float64HasTheSpecialCasesOfFloat32) {
  for (const Tensor& x : {tensor({kNaN, 1, 3, 3}), tensor({kNaN, kNaN}), tensor({1, kInf}),
                          tensor({kNaN, -kInf, kInf}), tensor({kNaN, -kInf}), zeros({0})}) {
    const Tensor wide = cast(x, "float64");
    for (const auto op : {sum, mean, prod, min, max}) {
      EXPECT_SAME(op(wide, {}, false), cast(op(x, {}, false), "float64"));
    }
    if (x.size() > 0) {
      EXPECT_SAME(argMax(wide), argMax(x));
    }
  }
  EXPECT_EQ(prod(tensor({0x1p1000, 0x1p-900, 0x1p1000, 0x1p-900}, "float64")).item<double>(),
            0x1p200);
}

TEST_F(WideTotals, AnInt64SumMustFit) {
  EXPECT_EQ(
      sum(tensor({INT64_MAX, -kPastExactDoubles, INT64_MAX, INT64_MIN}, "int64")).item<int64_t>(),
      INT64_MAX - 1 - kPastExactDoubles);
  EXPECT_REFUSED(eval(sum(tensor({INT64_MAX, 1}, "int64"))), "sum: ", "fit in int64");
  EXPECT_REFUSED(eval(sum(fill({5000}, -kPastExactDoubles, "int64"))), "sum: ", "fit in int64");
}

TEST_F(WideTotals, StatisticsKeepWhatFloat32WouldLose) {
  for (const char* dtype : {"int64", "float64"}) {
    const Tensor times = tensor({1700000000, 1700000001, 1700000005}, dtype);
    EXPECT_NEAR(moments(times).variance.item<double>(), 14.0 / 3, 1e-6);
  }
  const Tensor x = tensor({0.1, -1e100}, "float64");
  EXPECT_SAME(logSumExp(x), scalar(0.1, "float64"));
  EXPECT_SAME(norm(x), scalar(1e100, "float64"), 1e85);
  EXPECT_SAME(norm(tensor({-128, 127}, "int8"), 1), ints(255));
  EXPECT_SAME(movingAverage(scalar(1, "float64"), scalar(0, "float64"), 0.9, {}, false),
              scalar(0.9, "float64"), 2e-16);
}

TEST_P(Totals, AnInt32SumIsExactOrAnError) {
  for (const auto& [shape, axes] : kLayouts) {
    // The first half of each result's terms are large, and the rest cancel them but for a little.
    const int axis = axes.back();
    const int64_t half = shape[axis] / 2;
    std::vector<int> values(shape.elements());
    for (int64_t i = 0; i < shape.elements(); ++i) {
      const int64_t place = i / shape.elements(axis + 1, 3) % shape[axis];
      const int large = place < half ? 2000000000 : place < 2 * half ? -2000000000 : 0;
      values[i] = large + static_cast<int>(i % 5);
    }
    const Tensor x = tensor(values, shape);
    EXPECT_EQ(sum(x, axes).toVector<int64_t>(),
              foldedByLoop(values, shape, axes.size() == 1, int64_t{0}, std::plus()));
    const Axes along = axes;
    EXPECT_REFUSED(eval(sum(abs(x), along)), "sum: ", "doesn't fit in int32; cast to int64");
    EXPECT_REFUSED(eval(sum(-abs(x), along) * 0), "sum: ", "cast to int64");
  }
  EXPECT_SAME(sum(ints({INT32_MAX - 1, 1})), ints(INT32_MAX));
  EXPECT_SAME(sum(ints({INT32_MIN + 1, -1})), ints(INT32_MIN));
  EXPECT_REFUSED(eval(sum(ints({INT32_MAX, 1}))), "the total 2147483648 doesn't fit");
  EXPECT_REFUSED(eval(sum(fill({40000}, 65535, "uint16"))), "the total 2621400000 doesn't fit");
  EXPECT_EQ(sum(fill({40000}, 65535, "uint16").cast("int64")).item<int64_t>(), 2621400000);
}

TEST_P(Totals, OtherTotalsOfInt32Wrap) {
  const Tensor x = ints({{INT32_MAX, 1}, {1, 1}});
  EXPECT_SAME(einsum("ij->", x), ints(INT32_MIN + 2));
  EXPECT_SAME(einsum("ij,ij->i", x, onesLike(x)), ints({INT32_MIN, 2}));
  EXPECT_SAME(cumsum(x), ints({{INT32_MAX, 1}, {INT32_MIN, 2}}));
  EXPECT_SAME(prod(x + x), ints(-16));
  EXPECT_SAME(mean(x), 0x1p29);
}

TEST_P(Totals, NarrowElementsAreWidened) {
  EXPECT_SAME(sum(fill({1000}, 255, "uint8")), ints(255000));
  EXPECT_SAME(sum(fill({5000}, 1, "float16")), 5000);
  EXPECT_SAME(mean(tensor({255, 254}, "uint8")), 254.5);
  EXPECT_SAME(min(tensor({-128, 5}, "int8")), ints(-128));
  EXPECT_SAME(argMax(tensor({1, 3, 2}, "bfloat16")), ints(1));
}

}  // namespace
}  // namespace weft::test

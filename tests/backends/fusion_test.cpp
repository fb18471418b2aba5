// Whole programs and awkward shapes, on every device.
#include <cmath>

#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

using Fusion = OnEveryDevice;

Tensor countingUp(const Shape& shape) {
  return range(0, static_cast<double>(shape.elements()), 1, DType::int32).reshape(shape);
}

// Integer arithmetic is exact everywhere, so any difference is a fault in the wiring.
TEST_P(Fusion, RandomGraphsMatchOneOpAtATime) {
  const auto build = [](uint64_t seed) {
    Random random(seed);
    const Shape shape = random.shape(random.oneIn(2) ? 200 : 6000);
    Tensors values;
    for (int64_t i = random.between(1, 20); i > 0; --i)
      values.push_back(random.array(random.within(shape), DType::int32).toTensor());
    const auto pick = [&] {
      return values[values.size() - 1 -
                    random.between(0, random.oneIn(2) ? 0 : std::ssize(values) - 1)];
    };
    for (int64_t i = random.between(1, 60); i > 0; --i) {
      const Tensor x = pick();
      const Tensor y = pick();
      const std::array ops{add, sub, mul, maximum, mod, squaredDifference, less};
      const int64_t choice = random.between(0, ops.size() + 1);
      values.push_back(choice < std::ssize(ops) ? ops[choice](x, y)
                       : choice == ops.size()   ? -x
                                                : where(x > y, pick(), x));
      if (random.oneIn(15)) eval(pick());
      if (random.oneIn(15)) values.push_back(sum(mod(pick(), ints(100003))));  // It must fit.
    }
    Tensors results{values.back(), pick(), pick(), pick()};
    eval(results);
    return results;
  };
  for (uint64_t seed = 0; seed < (GetParam().isCpu() ? 150 : 8); ++seed) {
    setBackend("cpu");
    setDeferral(Deferral::never);
    const Tensors expected = build(seed);
    use(GetParam());
    setDeferral(Deferral::always);
    const Tensors actual = build(seed);
    for (size_t i = 0; i < expected.size(); ++i)
      ASSERT_TRUE(same(actual[i], expected[i])) << "seed " << seed;
  }
}

TEST_P(Fusion, BroadcastsAndReducesEveryShortAxis) {
  for (const int64_t k :
       {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 64, 65, 129, 511, 513, 1025, 2047, 2049, 4100}) {
    for (const int64_t m : {2, 3, 11}) {
      const int64_t n = 7000 / (k * m) + 2;
      const Tensor fused = countingUp({n, 1, k}) * ints(3) + countingUp({n, m, 1}) * ints(5) +
                           countingUp({k}) * ints(7) + countingUp({n, 1, 1});
      const Ref expected = tabulate({n, m, k}, DType::int32, [&](const Index& i) {
        return (i[0] * k + i[2]) * 3 + (i[0] * m + i[1]) * 5 + i[2] * 7 + i[0];
      });
      const Ref largest = tabulate({n, m}, DType::int32, [&](const Index& i) {
        return expected.at({i[0], i[1], k - 1});
      });
      ASSERT_TRUE(same(max(fused, 2), largest.toTensor())) << k << " " << m;
      ASSERT_TRUE(same(argMax(fused, 2), fill({n, m}, k - 1, DType::int32))) << k << " " << m;
      ASSERT_TRUE(same(fused, expected.toTensor())) << k << " " << m;
    }
  }
}

TEST_P(Fusion, WritesResultsLargerThanTheCache) {
  constexpr int64_t kRows = 5503;
  constexpr int64_t kColumns = 1999;
  const Tensor x = range(0, kRows * kColumns, 1, DType::int32).reshape({kRows, kColumns});
  const Tensor lone = x - range(0, kColumns, 1, DType::int32);
  eval(lone);
  const Tensor chained = x - lone + ints(1);
  const auto starts = lone.data<int32_t>();
  const auto columns = chained.data<int32_t>();
  int64_t wrong = 0;
  for (int64_t i = 0; i < x.size(); ++i)
    wrong += starts[i] != i - i % kColumns || columns[i] != i % kColumns + 1 ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

WEFT_TEST_ON(Fusion, devices());

using FusedStages = OnEveryDevice;

// Runs of ops that the CPU does in one stage, and near misses of them, on every triple of values.
TEST_P(FusedStages, MatchPlainArithmetic) {
  static constexpr std::array kValues{kNaN, -kInf, -7.3, -0.1, 0., 1.7, 6., 9.9, kInf};
  constexpr int64_t kCount = kValues.size();
  const auto along = [](int axis) {
    return tabulate({kCount, kCount, kCount}, DType::float32,
                    [=](const Index& i) { return static_cast<float>(kValues[i[axis]]); });
  };
  const Refs refs{along(0), along(1), along(2)};
  const Tensors inputs = tensorsOf(refs);
  const auto expect = [&](const Tensor& actual,
                          const std::function<float(float, float, float)>& f) {
    const Ref expected = tabulate(refs[0].shape, DType::float32, [&](const Index& i) {
      const auto at = [&](int input) { return static_cast<float>(refs[input].at(i)); };
      return f(at(0), at(1), at(2));
    });
    return same(actual, expected.toTensor());
  };
  const auto most = [](float x, float y) { return std::isnan(x) || x > y ? x : y; };
  const auto least = [](float x, float y) { return std::isnan(x) || x < y ? x : y; };
  const Tensor& a = inputs[0];
  const Tensor& b = inputs[1];
  const Tensor& c = inputs[2];

  EXPECT_TRUE(expect(a * b + c, [](float x, float y, float z) { return x * y + z; }));
  EXPECT_TRUE(
      expect(where(a < b, a * c, a), [](float x, float y, float z) { return x < y ? x * z : x; }));
  EXPECT_TRUE(
      expect(where(a < b, a * c, b), [](float x, float y, float z) { return x < y ? x * z : y; }));
  EXPECT_TRUE(
      expect(where(a < b, b * c, a), [](float x, float y, float z) { return x < y ? y * z : x; }));
  EXPECT_TRUE(expect(minimum(maximum(a, b), 6),
                     [&](float x, float y, float) { return least(most(x, y), 6); }));
  for (const float limit : {0.F, 6.F, static_cast<float>(kNaN)}) {
    EXPECT_TRUE(expect(maximum(a, limit), [&](float x, float, float) { return most(x, limit); }));
    EXPECT_TRUE(expect(minimum(maximum(a, limit), 2),
                       [&](float x, float, float) { return least(most(x, limit), 2); }));
    EXPECT_TRUE(expect(minimum(relu(a), limit),
                       [&](float x, float, float) { return least(most(x, 0), limit); }));
    // The sum is within the idiom, and is wanted after it too.
    const Tensor total = a + b;
    EXPECT_TRUE(expect(maximum(total, limit) - total,
                       [&](float x, float y, float) { return most(x + y, limit) - (x + y); }));
  }
}

WEFT_TEST_ON(FusedStages, cpuTargets());

using Readers = OnEveryDevice;

// Rows of an odd length, over the same elements, make blocks start anywhere within a run.
TEST_P(Readers, RepeatARunFromAnyPhase) {
  constexpr int64_t kRow = 515;
  constexpr int64_t kRows = 128;
  for (const int64_t run : {2, 8, 32, 103, 128}) {
    const Shape repeated{kRows * kRow / run, run};
    const Tensor runs = broadcastTo(countingUp({run}), repeated).reshape({kRows, kRow});
    std::vector<int32_t> expected(runs.size());
    for (int64_t i = 0; i < runs.size(); ++i) expected[i] = i % run - i / kRow;
    EXPECT_SAME(runs - countingUp({kRows, 1}), tensor(expected, runs.shape())) << run;
  }
}

// The second operand's middle run is a few blocks long, and is made of short rows.
TEST_P(Readers, RepeatARunThatIsItselfExpanded) {
  for (const Shape& shape : {Shape{2, 5, 16, 32, 8}, {2, 5, 15, 30, 7}, {2, 4, 3, 512, 4}}) {
    const auto [a, b, c, d, e] = std::array{shape[0], shape[1], shape[2], shape[3], shape[4]};
    std::vector<int32_t> expected(shape.elements());
    for (int64_t i = 0; i < shape.elements(); ++i) {
      const int64_t first = i / (c * d * e) % b * d + i / e % d;
      const int64_t second = (i / (b * c * d * e) * c + i / (d * e) % c) * e + i % e;
      expected[i] = 1000 * first + second;
    }
    EXPECT_SAME(countingUp({b, 1, d, 1}) * ints(1000) + countingUp({a, 1, c, 1, e}),
                tensor(expected, shape));
  }
}

WEFT_TEST_ON(Readers, cpuTargets());

TEST(Broadcast, RepeatsARunOfSeveralBlocksThatIsItselfExpanded) {
  for (const int64_t times : {300, 512, 767}) {
    const Tensor runs = range(0, 3 * 8, 1, DType::int32).reshape({3, 1, 1, 8});
    const Tensor stretched = broadcastTo(runs, {3, 5, times, 8});
    std::vector<int32_t> expected(stretched.size());
    for (int64_t i = 0; i < stretched.size(); ++i) expected[i] = i / (5 * times * 8) * 8 + i % 8;
    EXPECT_SAME(stretched, tensor(expected, stretched.shape()));

    const Tensor apart = range(0, 3 * 40, 1, DType::int32).reshape({3, 1, 40, 1});
    const Tensor spread = broadcastTo(apart, {3, 5, 40, times / 5});
    expected.resize(spread.size());
    for (int64_t i = 0; i < spread.size(); ++i)
      expected[i] = i / (5 * 40 * (times / 5)) * 40 + i / (times / 5) % 40;
    EXPECT_SAME(spread, tensor(expected, spread.shape()));
  }
}

}  // namespace
}  // namespace weft::test

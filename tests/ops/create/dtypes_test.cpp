// Making tensors in 64 bits and in the narrow dtypes.
#include "support.h"

namespace weft::test {
namespace {

constexpr std::array kNumberDTypes{DType::int32,   DType::float32, DType::int64, DType::float64,
                                   DType::uint8,   DType::int8,    DType::int16, DType::uint16,
                                   DType::float16, DType::bfloat16};

TEST(CreatingDTypes, EachCanBeMade) {
  for (const DType dtype : kNumberDTypes) {
    SCOPED_TRACE(dtype);
    const auto of = [&](const Literal& values) { return tensor(values, dtype); };
    EXPECT_SAME(zeros({2}, dtype), of({0, 0}));
    EXPECT_SAME(ones({2}, dtype), of({1, 1}));
    EXPECT_SAME(fill({2}, 7, dtype), of({7, 7}));
    EXPECT_SAME(runKernel("ZerosLike", {of({5})})[0], of({0}));
    EXPECT_SAME(runKernel("OnesLike", {of({5})})[0], of({1}));
    EXPECT_SAME(eye(2, 2, {2}, dtype), of({{{1, 0}, {0, 1}}, {{1, 0}, {0, 1}}}));
    EXPECT_SAME(diag(of({3, 4})), of({{3, 0}, {0, 4}}));
    EXPECT_SAME(range(7, 0, -3, dtype), of({7, 4, 1}));
    EXPECT_SAME(linspace(2, 8, 3, dtype), of({2, 5, 8}));
    EXPECT_SAME(meshgrid(of({1, 2}), of({3, 4}))[0], of({{1, 2}, {1, 2}}));
    EXPECT_SAME(rand(
                    {1}, [] { return 3; }, dtype),
                of({3}));
    EXPECT_SAME(randomNormal({1}, 5, 0, dtype), of({5}));
    EXPECT_SAME(truncatedNormal({1}, 5, 0, dtype), of({5}));
    EXPECT_SAME(randomGamma({1}, 1e300, 1e-300, dtype), of({1}), 1e-12);
    EXPECT_SAME(multinomial(of({0, 1}), 2, {}, true), ints({1, 1}));
  }
}

TEST(CreatingDTypes, RangesLoseNothing) {
  constexpr int64_t kFar = (int64_t{1} << 60) + 1;
  using List = std::vector<int64_t>;
  EXPECT_EQ(fill({1}, kFar, DType::int64).item<int64_t>(), kFar);
  EXPECT_EQ(range(kFar, kFar + 3, 1, DType::int64).toVector<int64_t>(),
            List({kFar, kFar + 1, kFar + 2}));
  EXPECT_EQ(range(kFar, kFar - 2, 1, DType::int64).toVector<int64_t>(), List({kFar, kFar - 1}));
  EXPECT_EQ(range(INT64_MAX, INT64_MIN, INT64_MIN, DType::int64).toVector<int64_t>(),
            List({INT64_MAX, -1}));
  EXPECT_SAME(range(1.7e9, 1.7e9 + 1, 0.5, DType::float64),
              tensor({1.7e9, 1.7e9 + 0.5}, DType::float64));
  EXPECT_SAME(linspace(0, 0.2, 3, DType::float64), tensor({0, 0.1, 0.2}, DType::float64));
  EXPECT_SAME(linspace(-1, 2, 3, DType::int8), tensor({-1, 0, 2}, DType::int8));
  EXPECT_EQ(range(0, 256, 1, DType::uint8).toVector<int>().back(), 255);
  EXPECT_REFUSED(range(0, 257, 1, DType::uint8), "range", "256", "uint8");
  EXPECT_REFUSED(range(3e9, 3e9 + 1, 1, DType::int32), "range", "int32");
  EXPECT_REFUSED(linspace(0, 0x1p60, 3, DType::int64), "linspace", "exact");
  EXPECT_REFUSED(randomNormal({1}, 0x1p60, 1, DType::int64), "randomNormal", "exact");
}

TEST(CreatingDTypes, AFloat64DrawHas53BitsOfSplitMix64) {
  // That generator's first outputs from a state of 0.
  const auto fraction = [](uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; };
  const std::vector expected{fraction(0xE220A8397B1DCDAF), fraction(0x6E789E6AA1B965F4)};
  EXPECT_EQ(randomUniform({2}, 0, 1, DType::float64, 0).toVector<double>(), expected);
  EXPECT_SAME(randomUniform({2}, 0, 1, DType::float32, 0), tensor(expected));
}

TEST(CreatingDTypes, UniformDrawsCoverTheirRangeButNotItsEnd) {
  for (const DType dtype : kNumberDTypes) {
    const auto drawn = randomUniform({5000}, 64, 67, dtype, 1).toVector<double>();
    EXPECT_NEAR(std::ranges::min(drawn), 64, 0.01) << dtype;
    EXPECT_GE(std::ranges::max(drawn), 66) << dtype;
    EXPECT_LT(std::ranges::max(drawn), 67) << dtype;
  }
  EXPECT_LT(std::ranges::max(randomUniform({5000}, -3, -2, DType::bfloat16, 1).toVector<double>()),
            -2);
  EXPECT_REFUSED(randomUniform({1}, 0, 257, DType::uint8), "uint8");
  EXPECT_REFUSED(randomUniform({1}, 0, 1e19, DType::int64), "int64");
  EXPECT_REFUSED(randomUniformInt({1}, 0, 2, {}, DType::float32), "float32");

  constexpr int64_t kFar = (int64_t{1} << 60) + 1;
  const auto few = randomUniform({100}, kFar, kFar + 3, DType::int64, 1).toVector<int64_t>();
  EXPECT_EQ(std::ranges::min(few), kFar);
  EXPECT_EQ(std::ranges::max(few), kFar + 2);

  // Each share is a third, and 150 is more than five deviations.
  constexpr int64_t kThird = int64_t{1} << 62;
  const auto many =
      randomUniformInt({3000}, INT64_MIN, kThird, 1, DType::int64).toVector<int64_t>();
  const auto count = [&](auto is) { return static_cast<double>(std::ranges::count_if(many, is)); };
  EXPECT_NEAR(count([](int64_t x) { return x >= 0; }), 1000, 150);
  EXPECT_NEAR(count([](int64_t x) { return x < -kThird; }), 1000, 150);
  EXPECT_NEAR(count([](int64_t x) { return x % 2 != 0; }), 1500, 150);
  EXPECT_LT(std::ranges::max(many), kThird);
}

}  // namespace
}  // namespace weft::test

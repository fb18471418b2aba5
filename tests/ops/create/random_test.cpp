// Seeds and ranges. The table of ops checks the distributions.
#include "support.h"

namespace weft::test {
namespace {

using Drawing = Engine;

TEST_F(Drawing, DependsOnEveryPartOfTheSeed) {
  using Seed = std::optional<uint64_t>;
  const std::vector<std::function<Tensor(Seed)>> ops{
      [](Seed seed) { return randomUniformInt({64}, 0, 100, seed); },
      [](Seed seed) { return randomStandardNormal({64}, DType::float32, seed); },
      [](Seed seed) { return truncatedNormal({64}, 0, 1, DType::float32, seed); },
      [](Seed seed) { return randomGamma({64}, 2, 1, DType::float32, seed); },
      [](Seed seed) { return multinomial(zeros({100}), 64, seed); },
  };
  constexpr uint64_t kHigh = uint64_t{1} << 63;
  for (const auto& draw : ops) {
    EXPECT_SAME(draw(0), draw(0));
    EXPECT_FALSE(same(draw(0), draw(kHigh)));
    EXPECT_FALSE(same(draw(kHigh), draw(kHigh + 1)));
    EXPECT_FALSE(same(draw({}), draw({})));
  }
}

TEST_F(Drawing, StaysInRange) {
  EXPECT_LE(max(abs(truncatedNormal({20000}, 1, 3) - 1)).item<float>(), 6);
  const Tensor widest = randomUniformInt({1000}, -(int64_t{1} << 31), int64_t{1} << 31, 1);
  EXPECT_LT(min(widest).item<int32_t>(), -2'000'000'000);
  EXPECT_GT(max(widest).item<int32_t>(), 2'000'000'000);
}

TEST_F(Drawing, EndsForAnyShapeOfGamma) {
  EXPECT_SAME(randomGamma({100}, 1e-300, 1, DType::float32, 1), zeros({100}));
  EXPECT_SAME(randomGamma({100}, 1e300, 1e-300, DType::float32, 1), ones({100}), 1e-6);
}

TEST_F(Drawing, NeverGivesAnOutcomeThatHasNoChance) {
  const Tensor drawn = multinomial({-kInf, 0, -kInf, 1, -kInf}, 5000);
  EXPECT_SAME(all(drawn == 1 || drawn == 3), true);
}

TEST_F(Drawing, GivesEachRowItsOwnSamples) {
  const Tensors rows = unstack(multinomial(zeros({2, 100}), 64, 1));
  EXPECT_FALSE(same(rows[0], rows[1]));
}

}  // namespace
}  // namespace weft::test

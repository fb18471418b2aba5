#include "support.h"

namespace weft::test {
namespace {

TEST(Dropout, DropsItsShareAndKeepsTheMean) {
  const Tensor y = dropout(ones({40000}), 0.2, {}, 1);
  // Five standard deviations.
  EXPECT_NEAR(mean(y == 0).item<double>(), 0.2, 0.01);
  EXPECT_NEAR(mean(y).item<double>(), 1, 0.0125);
}

TEST(Dropout, DrawsAnewWithoutASeed) {
  const Tensor x = ones({200});
  EXPECT_TRUE(any(dropout(x, 0.5) != dropout(x, 0.5)).item<bool>());
}

TEST(Dropout, ADroppedInfinityIsZero) {
  EXPECT_SAME(min(dropout(fill({200}, kInf), 0.5, {}, 1)), scalar(0));
}

}  // namespace
}  // namespace weft::test

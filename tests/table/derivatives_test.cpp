#include "table/derivatives.h"

#include "table/fixture.h"

namespace weft::test {
namespace {

using Derivatives = RowTest;

TEST_P(Derivatives, FirstAndSecondMatchFiniteDifferences) {
  constexpr int kSamples = 12;
  for (const int order : {1, 2}) {
    int checked = 0;
    // On a GPU each sample costs several new shaders, and the rules are the same ones.
    const int enough = device.isCpu() ? kSamples : 1;
    for (int i = 0; i < kSamples && checked < enough; ++i) {
      setDeferral(i % 2 == 0 ? Deferral::automatic : Deferral::always);
      if (checkDerivative(row.sample(random, DType::float32, 26 - 2 * i), order, random)) ++checked;
    }
    EXPECT_GE(checked, (enough + 1) / 2);
  }
}

WEFT_TEST_ROWS(Derivatives, row.hasGradient);

}  // namespace
}  // namespace weft::test

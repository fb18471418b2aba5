// A model's weights are in memory once, and whoever wants them as they were gets them back.
#include "weighted_model.h"

namespace weft::test {
namespace {

using WeightsOfModels = Engine;

TEST_F(WeightsOfModels, GiveWayToTheirPackedCopiesAndComeBack) {
  for (const WeightedModel& kind : weightedModels()) {
    SCOPED_TRACE(kind.name);
    const Tensor expected = kind.f(kind.input(9), kind.weights());
    const Tensor longer = kind.f(kind.input(11), kind.weights());
    eval({expected, longer});
    const Model model = kind.load();
    const int64_t bytes = model.variables().at(0).shape().elements() * 4;
    const int64_t loaded = memory().numBytes;

    EXPECT_SAME(model.predict(kind.input(9)), expected);
    EXPECT_SAME(model.predict(kind.input(11)), longer);
    EXPECT_LT(memory().numBytes, loaded - bytes * 9 / 10);

    EXPECT_SAME(model.variables()[0].value(), kind.weights());
    EXPECT_SAME(model.predict(kind.input(9)), expected);
    model.variables()[0].assign(-kind.weights());
    EXPECT_SAME(model.predict(kind.input(9)), kind.f(kind.input(9), -kind.weights()));
  }
}

TEST_F(WeightsOfModels, ComeBackForAGradientAndOutliveTheirModel) {
  for (const WeightedModel& kind : weightedModels()) {
    SCOPED_TRACE(kind.name);
    const Tensor x = kind.input(9);
    const Model model = kind.load();
    model.predict(x);
    EXPECT_SAME(grad([&](const Tensor& a) { return sum(model.predict(a)); })(x),
                grad([&](const Tensor& a) { return sum(kind.f(a, kind.weights())); })(x));

    const Tensor kept = [&] {
      const Model other = kind.load();
      other.predict(x);
      return other.variables()[0].value();
    }();
    EXPECT_SAME(kept, kind.weights());
  }
}

TEST_F(WeightsOfModels, ServeKernelsThatWantThemInOtherOrders) {
  const WeightedModel tied{"tied", {80, 80}, {80}, [](const Tensor& x, const Tensor& w) {
                             return matMul(x, w) + matMul(x, w, false, true) +
                                    gather(w, scalar(3, "int32"));
                           }};
  const Model model = tied.load();
  for (const int64_t rows : {9, 1, 20, 1}) {
    EXPECT_SAME(model.predict(tied.input(rows)), tied.f(tied.input(rows), tied.weights()));
  }
  EXPECT_SAME(model.variables()[0].value(), tied.weights());
}

}  // namespace
}  // namespace weft::test

#include <thread>

#include "weighted_model.h"

namespace weft::test {
namespace {

TEST(ThreadsAndWeights, PackAndRestoreThemAtOnce) {
  for (const WeightedModel& kind : weightedModels()) {
    const Model model = kind.load();
    std::vector<std::thread> threads;
    for (const int64_t batch : {9, 9, 1, 10}) {
      threads.emplace_back([&, batch] {
        EXPECT_SAME(model.predict(kind.input(batch)), kind.f(kind.input(batch), kind.weights()));
        EXPECT_SAME(model.variables()[0].value(), kind.weights());
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
}

}  // namespace
}  // namespace weft::test

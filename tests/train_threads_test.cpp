#include <atomic>
#include <thread>

#include "support.h"

namespace weft::test {
namespace {

TEST(ThreadsInTraining, TrainSeparateModelsOnSharedInputs) {
  const Tensor x = range(0, 2000) / 2000;
  const Variable scale = variable(2);
  const auto fit = [&](int slope) {
    const Variable w = variable(zeros({2000}));
    train::Optimizer adam = train::adam(0.1);
    const auto loss = [&] { return mean(squaredDifference(w * scale, x * slope)); };
    for (int step = 0; step < 20; ++step) adam.minimize(loss, {w});
    return w.value();
  };
  Tensors results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int i = 0; i < 4; ++i) threads.emplace_back([&, i] { results[i] = fit(i + 1); });
  }
  for (int i = 0; i < 4; ++i) EXPECT_SAME(results[i], fit(i + 1));
}

TEST(ThreadsInTraining, ReadWholeValuesWhileAnotherAssigns) {
  const Variable v = variable(zeros({500}));
  std::atomic<bool> isDone = false;
  const std::jthread writer([&] {
    for (int i = 0; i < 300; ++i) v += 1;
    isDone = true;
  });
  do {
    const Tensor slope = variableGrads([&] { return sum(square(v)); }).grads[v];
    ASSERT_TRUE(same(min(slope), max(slope)));
  } while (!isDone);
  EXPECT_SAME(v, fill({500}, 300));
}

}  // namespace
}  // namespace weft::test

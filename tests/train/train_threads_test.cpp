#include <atomic>
#include <latch>
#include <thread>

#include "support.h"

namespace weft::test {
namespace {

TEST(ThreadsInTraining, TrainSeparateModelsOnSharedInputs) {
  constexpr int kThreads = 8;
  // The images are still deferred, and nothing has packed the frozen weights, when threads start.
  const Tensor images = reshape(range(0, 800) / 800, {2, 10, 10, 4});
  const Tensor frozen = randomNormal({3, 3, 4, 8}, 0, 0.2, DType::float32, 1);
  const Variable head = variable(randomNormal({32, 70}, 0, 0.2, DType::float32, 2));
  const auto fit = [&](int target) {
    const Variable filter = variable(fill({3, 3, 8, 8}, 0.01));
    train::Optimizer adam = train::adam(0.01);
    const auto loss = [&] {
      const Tensor features = conv2d(tanh(conv2d(images, frozen, 1, "valid")), filter, 2, "same");
      const Tensor pooled = reshape(maxPool(features, 2, 2, "valid"), {2, 32});
      return mean(squaredDifference(matMul(pooled, head), target));
    };
    for (int step = 0; step < 4; ++step) adam.minimize(loss, {filter});
    return filter.value();
  };
  Tensors results(kThreads);
  {
    std::latch start(kThreads);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&, i] {
        start.arrive_and_wait();
        results[i] = fit(i);
      });
    }
  }
  for (int i = 0; i < kThreads; ++i) EXPECT_SAME(results[i], fit(i));
  EXPECT_FALSE(same(results[0], results[1]));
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

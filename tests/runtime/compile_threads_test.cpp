#include <atomic>
#include <thread>

#include "support.h"

namespace weft::test {
namespace {

TEST(ThreadsAndCompile, ShareOneTraceOfEachShape) {
  std::atomic<int> traces = 0;
  const Variable w(ones({40, 40}));
  const auto f = compile([&](const Tensor& x) { return ++traces, matMul(x, w * 2); });
  std::vector<std::jthread> threads(4);
  for (int t = 0; t < 4; ++t) {
    threads[t] = std::jthread([&, t] {
      for (int i = 0; i < 30; ++i) {
        if (i == 10 + t) w.assign(ones({40, 40}));
        EXPECT_SAME(f(fill({1 + i % 3, 40}, t)), fill({1 + i % 3, 40}, 80 * t));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(traces, 3);
}

}  // namespace
}  // namespace weft::test

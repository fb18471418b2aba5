#include <thread>

#include "support.h"

namespace weft::test {
namespace {

TEST(ThreadsSharing, ABorrowEndsWhileAnotherThreadReadsIt) {
  for (int round = 0; round < 60; ++round) {
    std::vector<float> memory(40000, 1);
    std::atomic<bool> hasStarted = false;
    std::thread reader;
    {
      const auto x =
          borrow(memory.data(), {200, 200}, round % 2 == 0 ? PerAxis{} : PerAxis{1, 200});
      reader = std::thread([&hasStarted, round, copy = Tensor(x)] {
        hasStarted = true;
        hasStarted.notify_one();
        if (round % 3 == 0) {
          EXPECT_EQ(copy.toVector<float>().back(), 1);
        }
        EXPECT_EQ(sum(copy[Range{100}] * 2).item<float>(), 40000);
        EXPECT_EQ(sum(copy).item<float>(), 40000);
      });
      hasStarted.wait(false);
    }
    std::ranges::fill(memory, 9);
    reader.join();
  }
}

TEST(ThreadsSharing, ATensorEndsWhileAnotherThreadReadsItsRow) {
  for (int round = 0; round < 60; ++round) {
    Tensor whole = tensor(std::vector<int>(40000, 1), {20, 2000}) + 1;
    std::thread reader([row = whole[3]] { EXPECT_EQ(sum(row[Range{1000}]).item<float>(), 2000); });
    whole = sliceUpdate(std::move(whole), zeros({2000}), {3});
    whole = Tensor();
    reader.join();
  }
}

}  // namespace
}  // namespace weft::test

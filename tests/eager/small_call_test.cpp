// The short cuts for few elements, against the programs that larger tensors go through.
#include <latch>
#include <thread>

#include "ops/elementwise/elementwise.h"
#include "support.h"

namespace weft::test {
namespace {

using Small = OnEveryDevice;

/// Values of both signs, with zeros and ties, and if they are floats the special ones.
Tensor varied(const Shape& shape, DType dtype, size_t seed) {
  static constexpr std::array kValues{0.5, -3.0, 0.0, 7.0, kNaN, 1.0, -0.0, -0.25, kInf, 2.0, 40.0};
  std::vector<float> values(shape.elements());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(kValues[(i * (seed + 1) + seed) % kValues.size()]);
  }
  Tensor x = cast(tensor(values, shape), dtype);
  eval(x);
  return x;
}

/// The result under this setting, or the error as a string.
Tensor outcome(Deferral deferral, const std::function<Tensor()>& f) try {
  setDeferral(deferral);
  Tensor result = f();
  eval(result);
  return result;
} catch (const Error& error) {
  return tensor(std::vector<std::string>{error.what()});
}

TEST_P(Small, GivesWhatAProgramGivesForEveryRow) {
  for (const OpInfo& info : opTable()) {
    for (const DType dtype : {DType::boolean, DType::int32, DType::float32}) {
      // The operand that is a scalar, if the row has so many.
      for (const auto& [shape, scalar] : std::vector<std::pair<Shape, size_t>>{
               {{}, 3}, {{2, 2}, 3}, {{9}, 0}, {{37}, 1}, {{3, 5}, 2}, {{256}, 3}}) {
        Tensors tensors;
        for (size_t i = 0; i < info.operands.size(); ++i) {
          const bool isCondition = info.op == Op::where && i == 0;
          tensors.push_back(
              varied(i == scalar ? Shape() : shape, isCondition ? DType::boolean : dtype, i));
        }
        std::vector<const Tensor*> operands;
        for (const Tensor& x : tensors) operands.push_back(&x);
        const auto call = [&] { return elementwise(info.op, operands); };
        ASSERT_TRUE(same(outcome(Deferral::automatic, call), outcome(Deferral::always, call)))
            << info.name << " of " << dtype << ' ' << shape;
      }
    }
  }
}

TEST_P(Small, ReducesAsAProgramDoes) {
  for (const Shape& shape : {Shape{4}, Shape{3, 7}, Shape{5, 11, 3}, Shape{32, 64}}) {
    const Tensor x = randomNormal(shape, 0, 100, DType::float32, 1);
    for (const Tensor& stored : {x, cast(x, DType::int32)}) {
      eval(stored);
      const auto deferred = [&] { return -(-stored); };
      setDeferral(Deferral::always);
      for (int axis = 0; axis < shape.rank(); ++axis) {
        EXPECT_SAME(sum(stored, axis), sum(deferred(), axis));
        EXPECT_SAME(prod(stored, axis), prod(deferred(), axis));
        EXPECT_SAME(max(stored, axis), max(deferred(), axis));
        EXPECT_SAME(argMin(stored, axis), argMin(deferred(), axis));
      }
    }
  }
}

WEFT_TEST_ON(Small, cpuTargets());

#if GTEST_HAS_DEATH_TEST
// In a process of its own, since a kernel can't be unregistered.
TEST(SmallDeathTest, GivesWayToAKernelForAPartOfTheRow) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto check = [] {
    const Tensor x = tensor({-1, 9});
    const bool isUsual = same(relu6(x), {0, 6});
    registerKernel("Maximum", "cpu", [](const Arrays& in, const Attrs&) { return Arrays{in[0]}; });
    std::_Exit(isUsual && same(relu6(x), {-1, 6}) ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}
#endif

TEST(Memory, CountsWhatOneThreadMakesAndAnotherFrees) {
  if (!kHasThreads) GTEST_SKIP();
  constexpr int kThreads = 140;  // More than have a tally of their own.
  const Tensor x = tensor({1, 2, 3});
  const MemoryInfo before = memory();
  for (int round = 0; round < 2; ++round) {
    Tensors made(kThreads);
    std::latch allStarted(kThreads);
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (Tensor& slot : made) {
      threads.emplace_back([&, result = &slot] {
        *result = x * x + x;
        allStarted.arrive_and_wait();
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(memory().numDataBuffers, before.numDataBuffers + kThreads);
    EXPECT_EQ(memory().numBytes, before.numBytes + kThreads * 12);
  }
  EXPECT_EQ(memory().numDataBuffers, before.numDataBuffers);
  EXPECT_EQ(memory().numBytes, before.numBytes);
}

}  // namespace
}  // namespace weft::test

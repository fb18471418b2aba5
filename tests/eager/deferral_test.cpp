#include "ir/reduce/reduce.h"
#include "support.h"

namespace weft::test {
namespace {

using Names = std::vector<std::string>;

class Deferring : public Engine {
 protected:
  static constexpr int64_t kSize = 10000;
  static constexpr int64_t kBytes = 4 * kSize;

  const Tensor a = range(0, kSize);
  const Tensor b = range(kSize, 0);
};

TEST_F(Deferring, FusesAChainAndStoresItOnce) {
  const Tensor y = sqrt(a * b + 1);
  EXPECT_EQ(kernelsOf([&] { return y; }), Names{"Multiply+Add+Sqrt"});
  EXPECT_EQ(kernelsOf([&] { return y; }), Names{});
}

TEST_F(Deferring, RunsSmallOpsAtOnce) {
  EXPECT_EQ(kernelsOf([] { return sqrt(tensor({1, 2}) + 1); }), (Names{"Add", "Sqrt"}));
}

TEST_F(Deferring, ReducesWithoutStoring) {
  const ProfileInfo run = profile([&] {
    return sum(squaredDifference(a.reshape({100, 1, 100}), b.reshape({100, 100})), -1);
  });
  ASSERT_EQ(run.kernels.size(), 1);
  EXPECT_EQ(run.kernels[0].name, "SquaredDifference+Sum");
  EXPECT_EQ(run.peakBytes, kBytes);
}

TEST_F(Deferring, ComputesALossOnlyIfItIsWanted) {
  const auto loss = [&](const Tensor& x) { return mean(squaredDifference(x, b)); };
  for (const std::string& name : kernelsOf([&] { return grad(loss)(a); }))
    EXPECT_FALSE(name.ends_with("Sum")) << name;
  const Tensor value = valueAndGrads(loss)(a).value;
  EXPECT_SAME(value * 2, loss(a) * 2);
}

TEST_F(Deferring, KeepsTheInputsOfOneUnreadLossAtMost) {
  const int64_t before = memory().numBytes;
  Tensors losses;
  for (int i = 1; i <= 20; ++i)
    losses.push_back(valueAndGrads([](const Tensor& x) { return sum(x); })(range(i, kSize)).value);
  EXPECT_LT(memory().numBytes - before, 2 * kBytes);
  eval(losses);
  EXPECT_SAME(losses.back(), sum(range(20, kSize)));
}

TEST_F(Deferring, FoldsTheLongestAxisFirst) {
  const Reduction plan = ir::Reduce{ir::Ints{0, 2}}
                             .plan("sum", Reduction::Kind::sum, {DType::float32, {1000000, 64, 3}})
                             .reduction;
  ASSERT_EQ(plan.folds.size(), 2);
  EXPECT_EQ(plan.folds[0].outer * plan.folds[0].columns, 64 * 3);
}

TEST_F(Deferring, ReshapeAndCastDoNotForce) {
  EXPECT_EQ(kernelsOf([&] {
              return (a + b).reshape({100, 100}).cast(DType::int32).expandDims(0) * ints(2);
            }),
            Names{"Add+Cast+Multiply"});
}

TEST_F(Deferring, ComputesSeveralOutputsInOnePass) {
  const Tensor m = tanh(a - b);
  const Tensor v = m * m;
  const Tensor w = v > m;
  const ProfileInfo run = profile([&] { eval(w, m, v, m); });
  ASSERT_EQ(run.kernels.size(), 1);
  EXPECT_EQ(run.kernels[0].outputSize, 3 * kSize);
}

TEST_F(Deferring, StoresACostlyNodeThatOthersConsume) {
  const Tensor costly = exp(a / kSize);
  const Tensor first = costly + 1;
  const Tensor second = costly * 2;
  EXPECT_EQ(kernelsOf([&] { return first; }), (Names{"RealDiv+Exp", "Add"}));
  EXPECT_EQ(kernelsOf([&] { return second; }), Names{"Multiply"});
}

TEST_F(Deferring, CountsConsumersAndNotHandles) {
  const Tensor costly = exp(a / kSize);
  const Tensors handles(5, costly);
  EXPECT_EQ(kernelsOf([&] { return costly * costly + costly; }), Names{"RealDiv+Exp+Multiply+Add"});
}

TEST_F(Deferring, StoresANodeBeforeItIsBroadcast) {
  EXPECT_EQ(kernelsOf([&] { return sin(a) + range(0, 3).expandDims(1); }), (Names{"Sin", "Add"}));
}

TEST_F(Deferring, AccumulatesInConstantMemory) {
  const int64_t before = memory().numBytes;
  Tensor total = zerosLike(a);
  for (int i = 0; i < 1000; ++i) {
    total = total + range(0, kSize);
    ASSERT_LE(memory().numBytes - before, 7 * kBytes);
  }
  EXPECT_SAME(total, a * 1000);
}

/// The most memory that `steps` steps take, or their gradient, as a multiple of their input's.
double peakOfSteps(int64_t size, int steps, bool isDifferentiated) {
  const auto chain = [=](Tensor x) {
    for (int i = 0; i < steps; ++i) x = tanh(x) + x;
    return x;
  };
  const Tensor x = range(0, size);
  const ProfileInfo run = profile([&] { return isDifferentiated ? grad(chain)(x) : chain(x); });
  return static_cast<double>(run.peakBytes) / static_cast<double>(4 * size);
}

TEST_F(Deferring, AChainTakesTwoTensorsAtAnySizeAndLength) {
  EXPECT_EQ(peakOfSteps(1000, 40, false), 2);
  EXPECT_EQ(peakOfSteps(10000, 40, false), 2);
  EXPECT_EQ(peakOfSteps(1000, 400, false), 2);
}

TEST_F(Deferring, ATapeTakesAtMostOneTensorForEachOp) {
  EXPECT_LE(peakOfSteps(1000, 40, true), 80);
  EXPECT_LE(peakOfSteps(10000, 40, true), 80);
  EXPECT_LE(peakOfSteps(1000, 400, true), 800);
}

TEST_F(Deferring, SurvivesVeryLongChains) {
  const MemoryInfo before = memory();
  {
    const auto longChain = [](Tensor x) {
      for (int i = 0; i < 100000; ++i) x = x + 1;
      return x;
    };
    const auto [value, gradients] = valueAndGrads(longChain)(zeros({300}));
    EXPECT_SAME(value, fill({300}, 100000));
    EXPECT_SAME(gradients[0], ones({300}));
  }
  EXPECT_EQ(memory().numDataBuffers, before.numDataBuffers);
  EXPECT_EQ(memory().numBytes, before.numBytes);
}

TEST_F(Deferring, LetsGoOfInputsOnceStored) {
  const int64_t before = memory().numBytes;
  const Tensor y = range(0, kSize) + range(0, kSize);
  EXPECT_EQ(memory().numBytes - before, 2 * kBytes);
  eval(y);
  EXPECT_EQ(memory().numBytes - before, kBytes);
}

TEST_F(Deferring, ReusesLargeBuffers) {
  const Tensor large = range(0, 1 << 20);
  eval(large + 1);
  const int64_t cached = memory().numBytesCached;
  const Tensor again = large + 2;
  eval(again);
  EXPECT_LE(memory().numBytesCached, cached - (4 << 20));
}

TEST_F(Deferring, ReportsMemoryThatCannotBeHad) {
  EXPECT_REFUSED(eval(ones({1 << 23, 1 << 24})), "out of memory");
  EXPECT_SAME(max(a + 1), kSize);
}

}  // namespace
}  // namespace weft::test

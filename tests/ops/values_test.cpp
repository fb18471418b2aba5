// Every row's values, leaks and refusals.
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "ir/elementwise/op_table.h"
#include "ops/agreement.h"
#include "ops/fixture.h"

namespace weft::test {
namespace {

class Values : public RowTest {
 protected:
  /// Compares a sample with its oracle on each device. `seen` is given the results.
  void check(const Call& sample,
             const std::function<void(const Ref& actual, const Ref& expected)>& seen = {}) const {
    const Refs inputs = refsOf(sample.inputs);
    const Refs expected = sample.oracle.ask(inputs);
    const bool hasShaders =
        std::ranges::all_of(inputs, isInTfjs, &Ref::dtype) && isInTfjs(expected[0].dtype);
    const auto isPastInt32 = [](double value) { return value < INT32_MIN || value > INT32_MAX; };
    const bool overflows =
        expected[0].dtype == DType::int32 && std::ranges::any_of(expected[0].values, isPastInt32);
    onEachDevice([&](const Device& device) {
      if (overflows) {
        EXPECT_REFUSED(eval(sample.run(sample.inputs)), "doesn't fit in int32");
        return;
      }
      const ProfileInfo run = profile([&] { return sample.run(sample.inputs)[0]; });
      for (const KernelInfo& kernel : run.kernels)
        EXPECT_TRUE(kernel.backend == device.backend || !hasShaders) << kernel.name;
      const Refs actual = refsOf({run.result});
      ASSERT_TRUE(agree(actual, expected, withinUlps(row, device), inputs));
      if (seen) seen(actual[0], expected[0]);
    });
  }

  /// For an element-wise op: a sample whose operands all have `count` elements.
  Call flatSample(DType dtype, int64_t count,
                  const std::function<double(size_t operand, int64_t index, DType)>& valueAt) {
    Call sample = sampler.draw(random, dtype, 1);
    for (size_t operand = 0; operand < sample.inputs.size(); ++operand) {
      const DType own = sample.inputs[operand].dtype();
      const auto flushed = [&](const Index& i) {
        const double value = valueAt(operand, i[0], own);
        return !isOnCpu && std::abs(value) < FLT_MIN ? 0 : value;
      };
      sample.inputs[operand] = tabulate({count}, own, flushed).toTensor();
    }
    return sample;
  }
};

TEST_P(Values, MatchTheOracle) {
  const Calls calls = callsOf(row);
  ASSERT_FALSE(calls.empty() && sampler.dtypes.empty());
  for (const Call& call : calls) {
    const Refs inputs = refsOf(call.inputs);
    const Refs expected = call.oracle.ask(inputs);
    // tfjs computes in float32 for a float dtype that it lacks, and in int32 for a whole one.
    const bool isMapped =
        !call.oracle.tfjs.empty() && !std::ranges::all_of(inputs, isInTfjs, &Ref::dtype);
    onEachDeviceWith(call, [&] {
      const Refs actual = refsOf(call.run(call.inputs));
      Refs wanted = expected;
      for (size_t i = 0; isMapped && i < std::min(actual.size(), wanted.size()); ++i) {
        if (nearestInTfjs(actual[i].dtype) == wanted[i].dtype) wanted[i].dtype = actual[i].dtype;
      }
      EXPECT_TRUE(agree(actual, wanted, withinShare(row.tolerance), inputs));
    });
  }

  setDeferral(Deferral::automatic);
  // On a GPU each sample costs a new shader, and how it broadcasts doesn't depend on the op.
  const int rounds = !isOnCpu ? 1 : sampler.isElementwise ? 3 : 12;
  const bool isBrief = !isOnCpu && sampler.isElementwise;
  for (const DType dtype : sampler.dtypes) {
    for (const int64_t size :
         isBrief ? Index{random.oneIn(2) ? 7 : 1501} : Index{1, 7, 60, 700, 9000}) {
      for (int i = 0; i < rounds && !HasFailure(); ++i) check(sampler.draw(random, dtype, size));
    }
  }
}

TEST_P(Values, AreRefusedForBadArguments) {
  ASSERT_FALSE(row.refusals.empty());
  for (const Deferral deferral : {Deferral::automatic, Deferral::never}) {
    setDeferral(deferral);
    onEachDevice([&](const Device&) {
      for (const Refusal& refusal : row.refusals) EXPECT_TRUE(refuses(refusal.call, refusal.parts));
    });
  }
}

WEFT_TEST_ROWS(Values, true);

using Leaks = RowTest;

TEST_P(Leaks, AreNone) {
  Calls calls = callsOf(row);
  for (const DType dtype : sampler.dtypes) calls.push_back(sampler.draw(random, dtype, 60));
  for (const Call& call : calls) eval(call.inputs);
  const int64_t before = memory().numDataBuffers;
  for (const Call& call : calls) eval(call.run(call.inputs));
  EXPECT_EQ(memory().numDataBuffers, before);
}

WEFT_TEST_ROWS(Leaks, isOnCpu);

auto sameBits(const Ref& expected) {
  return [&](double actual, size_t i) {
    return std::bit_cast<uint64_t>(actual) == std::bit_cast<uint64_t>(expected.values[i]) ||
           (std::isnan(actual) && std::isnan(expected.values[i]));
  };
}

/// The sample between ops that it can fuse with.
Call amidOthers(Call sample, bool isOnCpu) {
  sample.run = [isOnCpu, op = sample.run](const Tensors& stored) -> Outputs {
    Tensors inputs;
    for (const Tensor& x : stored) inputs.push_back(isFloat(x.dtype()) ? x * 0.3 + 0.7 * x : -(-x));
    const Tensor y = op(inputs)[0];
    const Tensor scaled = y * 1.1 + 0.3;
    return {isOnCpu ? sum(scaled) : y, scaled, y};
  };
  return sample;
}

using Scheduling = RowTest;

TEST_P(Scheduling, GivesTheSameBitsFusedOrNotOnAnyNumberOfThreads) {
  const auto check = [](const Call& call, std::initializer_list<std::pair<Deferral, int>> ways) {
    const auto runWith = [&](Deferral deferral, int threads) {
      setDeferral(deferral);
      setNumThreads(kHasThreads ? threads : 1);
      const Tensors results = call.run(call.inputs);
      eval(results);
      return refsOf(results);
    };
    const Refs plain = runWith(Deferral::never, 1);
    for (const auto& [deferral, threads] : ways) {
      EXPECT_TRUE(agree(runWith(deferral, threads), plain, sameBits, {}))
          << call.oracle.tfjs << describe(refsOf(call.inputs));
    }
  };
  for (const Call& call : isOnCpu ? callsOf(row) : Calls()) check(call, {{Deferral::always, 3}});
  for (const DType dtype : std::span(sampler.dtypes).first(isOnCpu ? sampler.dtypes.size() : 1)) {
    const Call sample =
        amidOthers(sampler.draw(random, dtype, sampler.isElementwise ? 50000 : 150000), isOnCpu);
    onEachDevice([&](const Device&) {
      check(sample, {{Deferral::always, 1}, {Deferral::automatic, 3}});
    });
  }
}

WEFT_TEST_ROWS(Scheduling, isOnCpu || row.sampler.draw);

double specialValue(DType dtype, int64_t index) {
  static const std::vector<float> floats{
      0.F,     -0.F,    1,        -1,        0.5,     -0.5,   2,       -2,
      3,       -3,      2.5F,     0.1F,      1e-5F,   20,     -20,     88.7F,
      89.4F,   -87,     -103,     200,       -200,    1e4F,   1e10F,   -1e10F,
      1e30F,   1e-30F,  FLT_MAX,  -FLT_MAX,  FLT_MIN, 1e-42F, -1e-42F, 0.49999997F,
      0x1p31F, 8388609, INFINITY, -INFINITY, NAN};
  static const std::vector<int32_t> integers{
      0, 1, -1, 2, -2, 7, -7, 31, 46341, 16777217, INT32_MAX, INT32_MIN, INT32_MIN + 1};
  if (isFloat(dtype)) return floats[index % floats.size()];
  return dtype == DType::boolean ? static_cast<int>(index % 2) : integers[index % integers.size()];
}

constexpr int64_t kSpecialValues = 37;

// An oracle is given what is read back from the inputs.
TEST(Table, SpecialValuesAreReadBackAsWritten) {
  for (const DType dtype : kRealDTypes) {
    const Ref x = tabulate({kSpecialValues}, dtype,
                           [&](const Index& i) { return specialValue(dtype, i[0]); });
    EXPECT_TRUE(agree(refsOf({x.toTensor()}), {x}, sameBits, {}));
  }
}

using Samples = Values;

TEST_P(Samples, MatchTheOracleOnSpecialValues) {
  for (const DType dtype : sampler.dtypes) {
    for (int round = 0; round < (isOnCpu ? 6 : 2) && !HasFailure(); ++round) {
      if (sampler.isElementwise) {
        check(flatSample(dtype, kSpecialValues * kSpecialValues,
                         [](size_t operand, int64_t i, DType own) {
                           return specialValue(own, operand == 0 ? i : i / kSpecialValues);
                         }));
        continue;
      }
      Call sample = sampler.draw(random, dtype, round % 2 == 0 ? 40 : 6000);
      Refs inputs = refsOf(sample.inputs);
      for (Ref& input : inputs) {
        const std::array floats{kNaN, kInf, -kInf, -0.0};
        const bool isWhole = !isFloat(input.dtype);
        for (double& value : input.values) {
          if (input.dtype == DType::boolean || !random.oneIn(20)) continue;
          value = isWhole ? specialValue(input.dtype, random.between(0, 99))
                          : floats[random.between(0, 3)];
        }
      }
      sample.inputs = tensorsOf(inputs);
      check(sample);
    }
  }
}

WEFT_TEST_ROWS(Samples, !row.sampler.dtypes.empty());

using Accuracy = Values;

// WEFT_TEST_STRIDE=n tries every nth float, and prints each op's largest error.
TEST_P(Accuracy, HoldsOverTheWholeFloatRange) {
  const char* setting = std::getenv("WEFT_TEST_STRIDE");
  const int64_t stride = setting != nullptr ? std::stoll(setting) : 65521;
  constexpr int64_t kBatch = 1 << 16;
  double worst = 0;
  const auto measure = [&](const Ref& actual, const Ref& expected) {
    if (setting == nullptr || !isFloat(actual.dtype)) return;
    const FloatFormat format = formatOf(actual.dtype);
    for (int64_t i = 0; i < kBatch; ++i)
      worst = std::max(worst, ulpsBetween(actual.values[i], expected.values[i], format));
  };
  for (int64_t first = 0; first < int64_t{1} << 32 && !HasFailure(); first += stride * kBatch) {
    const auto valueAt = [&](size_t operand, int64_t i, DType own) -> double {
      if (!isFloat(own)) return static_cast<double>(random.between(0, 1));
      // A second operand is as often a modest number as an arbitrary one.
      if (operand > 0 && random.oneIn(2)) return static_cast<float>(random.inside({-9, 9}));
      return std::bit_cast<float>(
          static_cast<uint32_t>(operand == 0 ? first + i * stride : random.between(0, UINT32_MAX)));
    };
    check(flatSample(DType::float32, kBatch, valueAt), measure);
  }
  if (setting != nullptr)
    std::cout << "largest error: " << getBackend() << " " << row.name << " " << worst << '\n';
}

WEFT_TEST_ROWS(Accuracy, row.sampler.isElementwise&& row.sampler.dtypes[0] == DType::float32);

TEST(Table, HasASamplerForEveryElementwiseOp) {
  for (const OpInfo& info : opTable()) {
    const auto row = std::ranges::find(OpRows::all(), info.name, &OpRow::name);
    EXPECT_TRUE(row != OpRows::all().end() && row->sampler.isElementwise) << info.name;
  }
}

}  // namespace
}  // namespace weft::test

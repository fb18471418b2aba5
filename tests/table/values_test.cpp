#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "ir/elementwise/op_table.h"
#include "table/fixture.h"

namespace weft::test {
namespace {

using Values = RowTest;
using Accuracy = RowTest;

bool sameBits(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() &&
         std::ranges::equal(a.toVector<double>(), b.toVector<double>(), [](double x, double y) {
           return std::bit_cast<uint64_t>(x) == std::bit_cast<uint64_t>(y) ||
                  (std::isnan(x) && std::isnan(y));
         });
}

double specialValue(DType dtype, int64_t index) {
  static const std::vector<float> floats{
      0.F,     -0.F,    1,        -1,        0.5,     -0.5,   2,       -2,
      3,       -3,      2.5F,     0.1F,      1e-5F,   20,     -20,     88.7F,
      89.4F,   -87,     -103,     200,       -200,    1e4F,   1e10F,   -1e10F,
      1e30F,   1e-30F,  FLT_MAX,  -FLT_MAX,  FLT_MIN, 1e-42F, -1e-42F, 0.49999997F,
      0x1p31F, 8388609, INFINITY, -INFINITY, NAN};
  static const std::vector<int32_t> integers{
      0, 1, -1, 2, -2, 7, -7, 31, 46341, 16777217, INT32_MAX, INT32_MIN, INT32_MIN + 1};
  if (dtype == DType::float32) return floats[index % floats.size()];
  return dtype == DType::int32 ? integers[index % integers.size()] : static_cast<int>(index % 2);
}

TEST_P(Values, MatchesTheReferenceOnRandomShapes) {
  // On a GPU each sample costs a new shader, and how it broadcasts doesn't depend on the op.
  const int rounds = !device.isCpu() ? 1 : row.isElementwise ? 3 : 12;
  const bool isBrief = !device.isCpu() && row.isElementwise;
  for (const DType dtype : row.dtypes) {
    for (const int64_t size :
         isBrief ? Index{random.oneIn(2) ? 7 : 1501} : Index{1, 7, 60, 700, 9000}) {
      for (int i = 0; i < rounds && !HasFailure(); ++i) check(row.sample(random, dtype, size));
    }
  }
}

TEST_P(Values, MatchesTheReferenceOnSpecialValues) {
  constexpr int64_t kSide = 37;
  for (const DType dtype : row.dtypes) {
    for (int round = 0; round < (device.isCpu() ? 6 : 2) && !HasFailure(); ++round) {
      if (row.isElementwise) {
        check(flatCase(dtype, kSide * kSide, [](size_t operand, int64_t i, DType own) {
          return specialValue(own, operand == 0 ? i : i / kSide);
        }));
        continue;
      }
      Case sample = row.sample(random, dtype, round % 2 == 0 ? 40 : 6000);
      for (Ref& input : sample.inputs) {
        const std::array floats{kNaN, kInf, -kInf, -0.0};
        for (double& value : input.values) {
          if (input.dtype == DType::boolean || !random.oneIn(20)) continue;
          value = input.dtype == DType::int32 ? specialValue(DType::int32, random.between(0, 99))
                                              : floats[random.between(0, 3)];
        }
      }
      check(sample);
    }
  }
}

TEST_P(Values, GivesTheSameBitsFusedOrNotOnAnyNumberOfThreads) {
  for (const DType dtype : std::span(row.dtypes).first(device.isCpu() ? row.dtypes.size() : 1)) {
    const Case sample = row.sample(random, dtype, row.isElementwise ? 50000 : 150000);
    const Tensors stored = tensorsOf(sample.inputs);
    const auto runWith = [&](Deferral deferral, int threads) {
      setDeferral(deferral);
      setNumThreads(kHasThreads ? threads : 1);
      Tensors inputs;
      for (const Tensor& x : stored)
        inputs.push_back(x.dtype() == DType::float32 ? x * 0.3 + 0.7 * x : -(-x));
      const Tensor y = sample.run(inputs);
      const Tensor scaled = y * 1.1 + 0.3;
      const Tensors results{device.isCpu() ? sum(scaled) : y, scaled, y};
      eval(results);
      return results;
    };
    const Tensors plain = runWith(Deferral::never, 1);
    for (const Tensors& other : {runWith(Deferral::always, 1), runWith(Deferral::automatic, 3)}) {
      EXPECT_TRUE(std::ranges::equal(plain, other, sameBits)) << describe(sample.inputs);
    }
  }
}

TEST_P(Values, RefusesBadArguments) {
  ASSERT_FALSE(row.refusals.empty());
  for (const Refusal& refusal : row.refusals) EXPECT_TRUE(refuses(refusal.call, refusal.parts));
}

WEFT_TEST_ROWS(Values, true);

// WEFT_TEST_STRIDE=n tries every nth float, and prints each op's largest error.
TEST_P(Accuracy, HoldsOverTheWholeFloatRange) {
  const char* setting = std::getenv("WEFT_TEST_STRIDE");
  const int64_t stride = setting != nullptr ? std::stoll(setting) : 65521;
  constexpr int64_t kBatch = 1 << 16;
  double worst = 0;
  for (int64_t first = 0; first < int64_t{1} << 32 && !HasFailure(); first += stride * kBatch) {
    worst = std::max(
        worst,
        check(flatCase(DType::float32, kBatch, [&](size_t operand, int64_t i, DType own) -> double {
          if (own != DType::float32) return static_cast<double>(random.between(0, 1));
          // A second operand is as often a modest number as an arbitrary one.
          if (operand > 0 && random.oneIn(2)) return static_cast<float>(random.inside({-9, 9}));
          return std::bit_cast<float>(static_cast<uint32_t>(
              operand == 0 ? first + i * stride : random.between(0, UINT32_MAX)));
        })));
  }
  if (setting != nullptr)
    std::cout << "largest error: " << device << " " << row << " " << worst << '\n';
}

WEFT_TEST_ROWS(Accuracy, row.isElementwise&& row.dtypes[0] == DType::float32);

TEST(Table, HasARowForEveryElementwiseOp) {
  const std::vector<Row> rows = elementwiseRows();
  for (const OpInfo& info : opTable())
    EXPECT_EQ(std::ranges::count(rows, info.name, &Row::name), 1) << info.name;
}

}  // namespace
}  // namespace weft::test

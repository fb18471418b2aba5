#include <cmath>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>

#include "backends/kernel_registry.h"
#include "eager/run_kernel.h"
#include "ops/oracle.h"
#include "ops/row.h"
#include "support.h"
#include "table/derivatives.h"

namespace weft::test {
namespace {

class Calling : public Engine, public testing::WithParamInterface<OpRow> {
 protected:
  const OpRow& row = GetParam();
};

testing::AssertionResult agrees(const Ref& actual, const Ref& expected, double tolerance) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape) {
    return testing::AssertionFailure() << "got " << actual.dtype << actual.shape << ", not "
                                       << expected.dtype << expected.shape;
  }
  if (actual.strings != expected.strings) {
    return testing::AssertionFailure() << "got " << testing::PrintToString(actual.strings)
                                       << ", not " << testing::PrintToString(expected.strings);
  }
  double largest = 0;
  for (const double value : expected.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const double allowed = expected.dtype == DType::float32 ? tolerance * largest : 0;
  for (size_t i = 0; i < actual.values.size(); ++i) {
    const double a = actual.values[i];
    const double b = expected.values[i];
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= allowed) continue;
    return testing::AssertionFailure() << std::setprecision(9) << "element " << i << " is " << a
                                       << ", not " << b << "; the largest is " << largest;
  }
  return testing::AssertionSuccess();
}

void expectAgreement(const Call& call, const Refs& expected, double tolerance) {
  const Refs actual = refsOf(call.run(call.inputs));
  ASSERT_EQ(actual.size(), expected.size()) << call.tfjs;
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(agrees(actual[i], expected[i], tolerance))
        << "in output " << i << " of " << call.tfjs << ", " << describe(refsOf(call.inputs));
  }
}

/// A call whose float outputs are joined in one vector.
Case caseOf(const Call& call) {
  const auto run = [&](const Tensors& x) {
    Tensors flat;
    for (const Tensor& y : inParts(call.run(x))) {
      if (y.dtype() == DType::float32) flat.push_back(reshape(y, {y.size()}));
    }
    return concat(flat);
  };
  const auto reference = [&](const Refs& x) {
    std::vector<double> flat;
    for (const Ref& y : askTfjs(call.tfjs, x)) {
      if (y.dtype == DType::float32) flat.insert(flat.end(), y.values.begin(), y.values.end());
    }
    return Ref{{std::ssize(flat)}, DType::float32, flat};
  };
  return {refsOf(call.inputs), run, reference};
}

TEST_P(Calling, MatchesTfjsOnEveryDevice) {
  const Calls calls = callsOf(row);
  ASSERT_FALSE(calls.empty());
  for (const Call& call : calls) {
    const Refs expected = askTfjs(call.tfjs, refsOf(call.inputs));
    for (const Device& device : cpuTargets()) {
      SCOPED_TRACE(device.name);
      use(device);
      expectAgreement(call, expected, row.tolerance);
      if (HasFailure()) return;
    }
  }
}

TEST_P(Calling, GivesTheSameBitsFusedOrNotOnAnyNumberOfThreads) {
  for (const Call& call : callsOf(row)) {
    setDeferral(Deferral::never);
    setNumThreads(1);
    const Refs plain = refsOf(call.run(call.inputs));
    setDeferral(Deferral::always);
    setNumThreads(3);
    expectAgreement(call, plain, 0);
  }
}

TEST_P(Calling, LeaksNothing) {
  const Calls calls = callsOf(row);
  for (const Call& call : calls) eval(call.inputs);
  const int64_t before = memory().numDataBuffers;
  for (const Call& call : calls) eval(call.run(call.inputs));
  EXPECT_EQ(memory().numDataBuffers, before);
}

TEST_P(Calling, RefusesBadArguments) {
  ASSERT_FALSE(row.refusals.empty());
  for (const Refusal& refusal : row.refusals) EXPECT_TRUE(refuses(refusal.call, refusal.parts));
}

void expectDerivatives(const OpRow& row, int highestOrder) {
  const auto isFloat = [](const Tensor& x) { return x.dtype() == DType::float32; };
  Calls calls = callsOf(row);
  std::erase_if(calls, [&](const Call& call) {
    return !call.isSmooth || std::ranges::none_of(call.inputs, isFloat);
  });
  for (int order = 1; order <= highestOrder; ++order) {
    int checked = 0;
    for (const Call& call : calls) {
      SCOPED_TRACE(call.tfjs);
      if (checkDerivative(caseOf(call), order, dice())) ++checked;
    }
    EXPECT_GT(2 * checked, std::ssize(calls)) << "too many calls are on a kink, at order " << order;
  }
}

using Differentiating = Calling;

TEST_P(Differentiating, MatchesFiniteDifferencesOfTfjs) { expectDerivatives(row, row.derivatives); }

/// The names in the table that the manual has under "On the CPU".
std::set<std::string> kernelsLeftToTheCpu() {
  std::ifstream page(WEFT_WEBGL_PAGE);
  std::string line;
  while (std::getline(page, line) && line != "## On the CPU") continue;
  std::set<std::string> names;
  while (std::getline(page, line) && !line.starts_with('#')) {
    std::istringstream parts(line.starts_with('|') ? line : "");
    for (std::string name; std::getline(parts, name, '`') && std::getline(parts, name, '`');) {
      names.insert(name);
    }
  }
  return names;
}

TEST(WebGlManual, ListsOnlyKernelsThatHaveNoShader) {
  const std::vector<std::string> known = kernelNames();
  const std::set<std::string> listed = kernelsLeftToTheCpu();
  ASSERT_FALSE(listed.empty());
  for (const std::string& name : listed) {
    EXPECT_EQ(std::ranges::count(known, name), 1) << name;
    EXPECT_EQ(findKernel(name, "webgl"), nullptr) << name;
  }
}

/// Compiling shaders is most of these tests' time. Ops that run one by one share theirs, and fusion
/// has tests of its own.
class CallingOnWebGl : public Calling {
 protected:
  void SetUp() override {
    setBackend("webgl");
    setDeferral(Deferral::never);
  }

  /// A kernel that has a shader still runs on the CPU for strings and complex numbers.
  static void expectOnlyListedPassesOnCpu(const std::function<void()>& work) {
    static const std::set<std::string> listed = kernelsLeftToTheCpu();
    for (const KernelInfo& pass : profile(work).kernels) {
      EXPECT_TRUE(pass.backend == "webgl" || listed.contains(pass.name) ||
                  findKernel(pass.name, "webgl"))
          << pass.name << " ran on the CPU, and the manual doesn't say so";
    }
  }
};

TEST_P(CallingOnWebGl, MatchesTfjs) {
  for (const Call& call : callsOf(row)) {
    const Refs expected = askTfjs(call.tfjs, refsOf(call.inputs));
    expectOnlyListedPassesOnCpu([&] { expectAgreement(call, expected, row.tolerance); });
  }
  for (const Refusal& refusal : row.refusals) EXPECT_TRUE(refuses(refusal.call, refusal.parts));
}

using DifferentiatingOnWebGl = CallingOnWebGl;

TEST_P(DifferentiatingOnWebGl, MatchesFiniteDifferencesOfTfjs) {
  expectOnlyListedPassesOnCpu([&] { expectDerivatives(row, 1); });
}

std::vector<OpRow> rowsWithGradients() {
  std::vector<OpRow> rows = OpRows::all();
  std::erase_if(rows, [](const OpRow& row) { return row.derivatives == 0; });
  return rows;
}

const auto kNameOfRow = [](const auto& each) { return testNameOf(each.param); };
INSTANTIATE_TEST_SUITE_P(Ops, Calling, testing::ValuesIn(OpRows::all()), kNameOfRow);
INSTANTIATE_TEST_SUITE_P(Ops, Differentiating, testing::ValuesIn(rowsWithGradients()), kNameOfRow);
INSTANTIATE_TEST_SUITE_P(Ops, CallingOnWebGl, testing::ValuesIn(OpRows::all()), kNameOfRow);
INSTANTIATE_TEST_SUITE_P(Ops, DifferentiatingOnWebGl, testing::ValuesIn(rowsWithGradients()),
                         kNameOfRow);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Differentiating);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DifferentiatingOnWebGl);

}  // namespace
}  // namespace weft::test

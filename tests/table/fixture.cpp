#include "table/fixture.h"

#include <cfloat>
#include <cmath>
#include <iomanip>

namespace weft::test {
namespace {

/// In units of the last place of the true value. Infinity counts as the number after the largest.
double ulpsBetween(double actual, double expected) {
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) == std::isnan(expected) ? 0 : kInf;
  const auto finite = [](double x) { return std::clamp(x, -0x1p128, 0x1p128); };
  if (std::isinf(expected) && actual != expected) return kInf;
  const int exponent = std::clamp(std::ilogb(expected), -126, 127);
  return std::abs(finite(actual) - finite(expected)) / std::ldexp(1, exponent - 23);
}

std::string operandsAt(const Case& sample, size_t i) {
  std::ostringstream text;
  for (const Ref& input : sample.inputs) {
    if (input.shape.rank() == 1 && i < input.values.size())
      text << std::setprecision(9) << " (of " << input.values[i] << ")";
  }
  return text.str();
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Row& row) { return out << row.name; }

std::vector<Row> rowsWhere(bool (*wanted)(const Row&)) {
  std::vector<Row> rows;
  for (const auto& family : {elementwiseRows(), reductionRows(), arrangementRows()}) {
    std::ranges::copy_if(family, std::back_inserter(rows), wanted);
  }
  return rows;
}

double RowTest::check(const Case& sample) const {
  const Ref expected = sample.reference(sample.inputs);
  const Tensors inputs = tensorsOf(sample.inputs);
  const ProfileInfo run = profile([&] { return sample.run(inputs); });
  for (const KernelInfo& kernel : run.kernels)
    EXPECT_EQ(kernel.backend, device.backend) << kernel.name;
  EXPECT_EQ(run.result.dtype(), expected.dtype) << describe(sample.inputs);
  EXPECT_EQ(run.result.shape(), expected.shape) << describe(sample.inputs);
  if (HasFailure()) return kInf;

  const std::vector<double> actual = run.result.toVector<double>();
  double worst = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!accepts(actual[i], expected, i)) {
      ADD_FAILURE() << describe(sample.inputs) << std::setprecision(9) << ": element " << i
                    << " is " << actual[i] << ", not " << expected.values[i]
                    << operandsAt(sample, i);
      return kInf;
    }
    worst = std::max(worst, ulpsBetween(actual[i], expected.values[i]));
  }
  return worst;
}

Case RowTest::flatCase(DType dtype, int64_t count,
                       const std::function<double(size_t, int64_t, DType)>& valueAt) {
  Case sample = row.sample(random, dtype, 1);
  for (size_t operand = 0; operand < sample.inputs.size(); ++operand) {
    const DType own = sample.inputs[operand].dtype;
    sample.inputs[operand] = tabulate({count}, own, [&](const Index& i) {
      const double value = valueAt(operand, i[0], own);
      return !device.isCpu() && std::abs(value) < FLT_MIN ? 0 : value;
    });
  }
  return sample;
}

bool RowTest::accepts(double actual, const Ref& expected, size_t i) const {
  const double wanted = expected.values[i];
  if (expected.dtype != DType::float32) return actual == wanted;
  if (!expected.slack.empty() && std::abs(actual - wanted) <= expected.slack[i]) return true;
  if (!device.isCpu()) {
    // The bounds that docs/webgl.md states. A GPU has no denormals, nor always a signed zero.
    const double ulps = row.name == "pow"        ? 340
                        : row.name == "floorDiv" ? 2
                        : row.ulps > 0           ? 8
                        : row.isElementwise      ? 1
                                                 : 0;
    return ulpsBetween(actual, static_cast<float>(wanted)) <= ulps ||
           std::abs(actual - wanted) <= 2 * FLT_MIN;
  }
  // Which of two equal zeros an extremum returns is open, in NumPy too.
  const bool picks =
      !row.isElementwise || row.name.ends_with("imum") || row.name.starts_with("relu");
  if (wanted == 0 && !picks && std::signbit(actual) != std::signbit(wanted)) return false;
  return ulpsBetween(actual, row.ulps == 0 ? static_cast<float>(wanted) : wanted) <= row.ulps;
}

}  // namespace weft::test

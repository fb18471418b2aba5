#include "ops/agreement.h"

#include <cfloat>
#include <cmath>
#include <iomanip>

namespace weft::test {
namespace {

testing::AssertionResult agreeIn(const Ref& actual, const Ref& expected, const Bound& bound,
                                 const Refs& inputs) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape) {
    return testing::AssertionFailure() << "got " << actual.dtype << actual.shape << ", not "
                                       << expected.dtype << expected.shape;
  }
  if (actual.strings != expected.strings) {
    return testing::AssertionFailure() << "got " << testing::PrintToString(actual.strings)
                                       << ", not " << testing::PrintToString(expected.strings);
  }
  const auto isNear = isFloat(expected.dtype) ? bound(expected) : nullptr;
  for (size_t i = 0; i < actual.values.size(); ++i) {
    const double value = actual.values[i];
    const double error = std::abs(value - expected.values[i]);
    if (!expected.slack.empty() && isNear && error <= expected.slack[i]) continue;
    if (isNear ? isNear(value, i) : error == 0) continue;
    std::ostringstream text;
    text << std::setprecision(17) << "element " << i << " is " << value << ", not "
         << expected.values[i];
    for (const Ref& x : inputs) {
      if (x.shape == actual.shape && i < x.values.size()) text << " (of " << x.values[i] << ")";
    }
    return testing::AssertionFailure() << text.str();
  }
  return testing::AssertionSuccess();
}

}  // namespace

Bound withinShare(double tolerance) {
  return [=](const Ref& expected) {
    double largest = 0;
    for (const double value : expected.values) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    const double allowed = std::ldexp(tolerance * largest, 24 - formatOf(expected.dtype).bits);
    return [&expected, allowed](double actual, size_t i) {
      const double wanted = expected.values[i];
      return actual == wanted || (std::isnan(actual) && std::isnan(wanted)) ||
             std::abs(actual - wanted) <= allowed;
    };
  };
}

Bound withinUlps(const OpRow& row, const Device& device) {
  const double ulps = row.sampler.ulps;
  const double ulpsOnGpu = row.name == "pow"           ? 340
                           : row.name == "floorDiv"    ? 2
                           : ulps > 0                  ? 8
                           : row.sampler.isElementwise ? 1
                                                       : 0;
  // Which of two equal zeros an extremum returns is open, in NumPy too.
  const bool picks =
      !row.sampler.isElementwise || row.name.ends_with("imum") || row.name.starts_with("relu");
  return [=](const Ref& expected) {
    const FloatFormat format = formatOf(expected.dtype);
    const bool isOnGpu = !device.isCpu() && expected.dtype == DType::float32;
    return [=, &expected](double actual, size_t i) {
      const double wanted = expected.values[i];
      // A GPU has no denormals, nor always a signed zero.
      if (isOnGpu) {
        return ulpsBetween(actual, format.round(wanted), format) <= ulpsOnGpu ||
               std::abs(actual - wanted) <= 2 * FLT_MIN;
      }
      if (wanted == 0 && !picks && std::signbit(actual) != std::signbit(wanted)) return false;
      return ulpsBetween(actual, ulps == 0 ? format.round(wanted) : wanted, format) <= ulps;
    };
  };
}

double ulpsBetween(double actual, double expected, FloatFormat format) {
  if (actual == expected) return 0;
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) == std::isnan(expected) ? 0 : kInf;
  if (std::isinf(expected)) return kInf;
  const double limit = std::ldexp(2, format.maxExponent);
  const auto finite = [&](double x) { return std::clamp(x, -limit, limit); };
  return std::abs(finite(actual) - finite(expected)) / format.ulpAt(expected);
}

testing::AssertionResult agree(const Refs& actual, const Refs& expected, const Bound& bound,
                               const Refs& inputs) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " outputs, not " << expected.size();
  for (size_t i = 0; i < actual.size(); ++i) {
    testing::AssertionResult result = agreeIn(actual[i], expected[i], bound, inputs);
    if (!result) return result << ", in output " << i << "; " << describe(inputs);
  }
  return testing::AssertionSuccess();
}

}  // namespace weft::test

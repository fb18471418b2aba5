// Learning rates that change with the step.
#include <weft/fit.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/floating.h"

namespace weft::train {
namespace {

void expectDecay(std::string_view op, double rate, int64_t decaySteps) {
  expectAtLeastZero(op, "rate", rate);
  if (decaySteps < 1) fail(op, "decaySteps must be at least 1, but is {}", decaySteps);
}

double shareOf(int64_t step, int64_t steps) {
  return static_cast<double>(std::min(step, steps)) / static_cast<double>(steps);
}

}  // namespace

Schedule cosineDecay(double rate, int64_t decaySteps, const CosineDecayOptions& options) {
  expectDecay("cosineDecay", rate, decaySteps);
  expectAtLeastZero("cosineDecay", "alpha", options.alpha);
  expectAtLeastZero("cosineDecay", "warmupSteps", static_cast<double>(options.warmupSteps));
  return [=](int64_t step) {
    if (step < options.warmupSteps) return rate * shareOf(step, options.warmupSteps);
    const double angle = std::numbers::pi * shareOf(step - options.warmupSteps, decaySteps);
    return rate * std::lerp(options.alpha, 1.0, (1 + std::cos(angle)) / 2);
  };
}

Schedule exponentialDecay(double rate, int64_t decaySteps, double decayRate, bool staircase) {
  expectDecay("exponentialDecay", rate, decaySteps);
  expectAtLeastZero("exponentialDecay", "decayRate", decayRate);
  return [=](int64_t step) {
    const double periods = static_cast<double>(step) / static_cast<double>(decaySteps);
    return rate * std::pow(decayRate, staircase ? std::floor(periods) : periods);
  };
}

Schedule polynomialDecay(double rate, int64_t decaySteps, double endRate, double power) {
  expectDecay("polynomialDecay", rate, decaySteps);
  expectAtLeastZero("polynomialDecay", "endRate", endRate);
  expectAtLeastZero("polynomialDecay", "power", power);
  return [=](int64_t step) {
    return std::lerp(endRate, rate, std::pow(1 - shareOf(step, decaySteps), power));
  };
}

Schedule piecewiseConstantDecay(std::vector<int64_t> boundaries, std::vector<double> rates) {
  constexpr std::string_view kOp = "piecewiseConstantDecay";
  if (rates.size() != boundaries.size() + 1) {
    fail(kOp, "{} boundaries need one rate more, but there are {}", boundaries.size(),
         rates.size());
  }
  if (!std::ranges::is_sorted(boundaries)) fail(kOp, "the boundaries must rise");
  return [boundaries = std::move(boundaries), rates = std::move(rates)](int64_t step) {
    return rates[std::ranges::lower_bound(boundaries, step) - boundaries.begin()];
  };
}

}  // namespace weft::train

// Whether a call's results are near enough to its oracle's.
#pragma once

#include "ops/row.h"
#include "support.h"

namespace weft::test {

/// Given an expected array, a test of whether a float is near enough to its element `i`.
using Bound = std::function<std::function<bool(double actual, size_t i)>(const Ref& expected)>;

/// For chosen calls: within `OpRow::tolerance`.
Bound withinShare(double tolerance);

/// For a row's samples: within `Sampler::ulps`, or on a GPU what docs/webgl.md states.
Bound withinUlps(const OpRow& row, const Device& device);

/// In units of the last place of the true value. Infinity counts as the number after the largest.
double ulpsBetween(double actual, double expected, FloatFormat format);

/// The same dtypes and shapes, floats that are within `bound`, and all else equal.
testing::AssertionResult agree(const Refs& actual, const Refs& expected, const Bound& bound,
                               const Refs& inputs);

}  // namespace weft::test

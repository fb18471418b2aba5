// The arithmetic of ranges: in double, or exactly in int64. No step may be 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace weft::ir {

/// How many values lie from `start` up to, and without, `stop`. It is a double, as it may be huge.
inline double stepsOfRange(double start, double stop, double step) {
  return std::max(std::ceil((stop - start) / step), 0.0);
}

inline double stepsOfRange(int64_t start, int64_t stop, int64_t step) {
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const uint64_t distance = static_cast<uint64_t>(std::max(start, stop)) - std::min(start, stop);
  const uint64_t stride = step > 0 ? step : -static_cast<uint64_t>(step);
  const uint64_t steps = (distance - 1) / stride + 1;
  return static_cast<double>(steps);
}

inline double valueOfRange(double start, double step, int64_t index) {
  return start + static_cast<double>(index) * step;
}

/// The product may overflow on the way to a value that fits.
inline int64_t valueOfRange(int64_t start, int64_t step, int64_t index) {
  return static_cast<int64_t>(start + static_cast<uint64_t>(index) * step);
}

}  // namespace weft::ir

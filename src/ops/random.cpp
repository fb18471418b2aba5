// Each element is a hash of the seed and its index, so the order of filling doesn't matter.
#include <numbers>
#include <random>

#include "ops/families.h"
#include "ops/generate.h"

namespace weft {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any place in its stream.
class Stream {
 public:
  explicit Stream(std::optional<uint64_t> seed) : start_(mix(seed ? *seed : entropy())) {}

  /// In [0, 1).
  double at(int64_t index) const {
    const uint64_t bits = mix(start_ + (static_cast<uint64_t>(index) + 1) * 0x9E3779B97F4A7C15);
    return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
  }

 private:
  static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  static uint64_t entropy() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  uint64_t start_;
};

}  // namespace

Tensor randomUniform(const Shape& shape, double low, double high, DType dtype,
                     std::optional<uint64_t> seed) {
  if (!std::isfinite(high - low) || low > high) {
    fail("randomUniform", "[{}, {}) is not a finite range", low, high);
  }
  const Stream stream(seed);
  if (dtype == DType::int32) {
    const double first = std::ceil(low);
    const double count = std::ceil(high) - first;
    return generate("randomUniform", shape, dtype,
                    [&](int64_t i) { return first + std::floor(stream.at(i) * count); });
  }
  // Rounding to float32 must not reach the open end.
  const double last = std::nextafter(static_cast<float>(high), static_cast<float>(low));
  return generate("randomUniform", shape, dtype,
                  [&](int64_t i) { return std::min(low + stream.at(i) * (high - low), last); });
}

Tensor randomNormal(const Shape& shape, double mean, double stdDev, DType dtype,
                    std::optional<uint64_t> seed) {
  if (!std::isfinite(mean) || !std::isfinite(stdDev) || stdDev < 0) {
    fail("randomNormal", "mean {} and deviation {} must be finite, and the deviation not negative",
         mean, stdDev);
  }
  const Stream stream(seed);
  return generate("randomNormal", shape, dtype, [&](int64_t i) {
    const double radius = std::sqrt(-2 * std::log(1 - stream.at(2 * i)));
    const double value =
        mean + stdDev * radius * std::cos(2 * std::numbers::pi * stream.at(2 * i + 1));
    return dtype == DType::int32 ? std::round(value) : value;
  });
}

void ops::registerRandom() {}

}  // namespace weft

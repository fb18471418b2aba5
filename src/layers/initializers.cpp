#include <weft/create.h>
#include <weft/initializers.h>
#include <weft/linalg.h>
#include <weft/random.h>
#include <weft/reduce.h>

#include <cmath>

#include "ops/floating.h"

namespace weft::initializers {

Initializer zeros() { return constant(0); }
Initializer ones() { return constant(1); }

Initializer constant(const Tensor& value) {
  return [=](const Shape& shape, uint64_t /*seed*/) { return value.broadcastTo(shape); };
}

Initializer identity(double gain) {
  return [=](const Shape& shape, uint64_t /*seed*/) {
    expectRank("identity", "shape", shape, 2);
    return gain * eye(shape[0], shape[1]);
  };
}

Initializer randomUniform(double minval, double maxval) {
  return [=](const Shape& shape, uint64_t seed) {
    return weft::randomUniform(shape, minval, maxval, DType::float32, seed);
  };
}

Initializer randomNormal(double mean, double stddev) {
  return [=](const Shape& shape, uint64_t seed) {
    return weft::randomNormal(shape, mean, stddev, DType::float32, seed);
  };
}

Initializer truncatedNormal(double mean, double stddev) {
  return [=](const Shape& shape, uint64_t seed) {
    return weft::truncatedNormal(shape, mean, stddev, DType::float32, seed);
  };
}

Initializer orthogonal(double gain) {
  return [=](const Shape& shape, uint64_t seed) {
    if (shape.rank() < 2) fail("orthogonal", "it needs 2 axes or more, but the shape is {}", shape);
    const int64_t rows = shape.elements(0, shape.rank() - 1);
    const int64_t fewer = std::min(rows, shape[-1]);
    const auto [q, r] = linalg::qr(randomNormal(0, 1)({std::max(rows, shape[-1]), fewer}, seed));
    // The signs of r's diagonal make every such matrix as likely as any other.
    const Tensor tall = q * where(sum(r * eye(fewer), 0) < 0, -gain, gain);
    return (rows < shape[-1] ? tall.transpose() : tall).reshape(shape);
  };
}

Initializer varianceScaling(double scale, Fan mode, Distribution distribution) {
  expectAtLeastZero("varianceScaling", "scale", scale);
  return [=](const Shape& shape, uint64_t seed) {
    const bool isKernel = shape.rank() >= 2;
    const int64_t window = shape.elements(0, shape.rank() - 2);
    const double in = isKernel ? window * shape[-2] : shape.elements();
    const double out = isKernel ? window * shape[-1] : shape.elements();
    const double fan = mode == Fan::in ? in : mode == Fan::out ? out : (in + out) / 2;
    const double deviation = std::sqrt(scale / std::max(fan, 1.0));
    if (distribution == Distribution::normal) return randomNormal(0, deviation)(shape, seed);
    if (distribution == Distribution::uniform) {
      const double limit = std::sqrt(3.0) * deviation;
      return randomUniform(-limit, limit)(shape, seed);
    }
    constexpr double kDeviationWhenTruncated = 0.8796256610342398;
    return truncatedNormal(0, deviation / kDeviationWhenTruncated)(shape, seed);
  };
}

Initializer glorotUniform() { return varianceScaling(1, Fan::average, Distribution::uniform); }
Initializer glorotNormal() { return varianceScaling(1, Fan::average); }
Initializer heUniform() { return varianceScaling(2, Fan::in, Distribution::uniform); }
Initializer heNormal() { return varianceScaling(2); }
Initializer leCunUniform() { return varianceScaling(1, Fan::in, Distribution::uniform); }
Initializer leCunNormal() { return varianceScaling(1); }

}  // namespace weft::initializers

namespace weft::regularizers {

Regularizer l1l2(double l1, double l2) {
  expectAtLeastZero("l1l2", "l1", l1);
  expectAtLeastZero("l1l2", "l2", l2);
  return [=](const Tensor& w) {
    if (l1 == 0) return l2 * sum(square(w));
    return l2 == 0 ? l1 * sum(abs(w)) : l1 * sum(abs(w)) + l2 * sum(square(w));
  };
}

}  // namespace weft::regularizers

namespace weft::constraints {

Constraint minMaxNorm(double minValue, double maxValue, double rate, const Axes& axes) {
  expectAtLeastZero("minMaxNorm", "minValue", minValue);
  expectAtLeastZero("minMaxNorm", "maxValue - minValue", maxValue - minValue);
  expectAtLeastZero("minMaxNorm", "rate", rate);
  return [=](const Tensor& w) {
    const Tensor norms = sqrt(sum(square(w), axes, true));
    const Tensor wanted = rate * clipByValue(norms, minValue, maxValue) + (1 - rate) * norms;
    return w * (wanted / (norms + 1e-7));
  };
}

Constraint maxNorm(double maxValue, const Axes& axes) { return minMaxNorm(0, maxValue, 1, axes); }
Constraint unitNorm(const Axes& axes) { return minMaxNorm(1, 1, 1, axes); }

Constraint nonNeg() {
  return [](const Tensor& w) { return relu(w); };
}

}  // namespace weft::constraints

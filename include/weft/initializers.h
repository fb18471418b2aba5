// How a layer's weights start, what they cost, and what they are held to. See docs/cpp-layers.md.
#pragma once

#include <weft/tensor.h>

#include <functional>

namespace weft::initializers {

/// Gives a weight's first value. The same seed must give the same value.
using Initializer = std::function<Tensor(const Shape& shape, uint64_t seed)>;

Initializer zeros();
Initializer ones();

/// A number, or a tensor that broadcasts to the weight's shape.
Initializer constant(const Tensor& value);

Initializer identity(double gain = 1);
Initializer randomUniform(double minval = -0.05, double maxval = 0.05);
Initializer randomNormal(double mean = 0, double stddev = 0.05);
Initializer truncatedNormal(double mean = 0, double stddev = 0.05);

/// Orthonormal columns, or rows if those are fewer, with all axes but the last taken as one.
Initializer orthogonal(double gain = 1);

enum class Fan : uint8_t { in, out, average };
enum class Distribution : uint8_t { truncatedNormal, normal, uniform };

/// Numbers of mean 0, whose variance is `scale` over the count of a kernel's inputs or outputs.
Initializer varianceScaling(double scale = 1, Fan mode = Fan::in,
                            Distribution distribution = Distribution::truncatedNormal);

Initializer glorotUniform();
Initializer glorotNormal();
Initializer heUniform();
Initializer heNormal();
Initializer leCunUniform();
Initializer leCunNormal();

}  // namespace weft::initializers

namespace weft::regularizers {

/// Gives the scalar that a weight adds to the loss.
using Regularizer = std::function<Tensor(const Tensor& weight)>;

/// l1 * sum(|w|) + l2 * sum(w²).
Regularizer l1l2(double l1, double l2);
inline Regularizer l1(double factor = 0.01) { return l1l2(factor, 0); }
inline Regularizer l2(double factor = 0.01) { return l1l2(0, factor); }

}  // namespace weft::regularizers

namespace weft::constraints {

/// Gives the value that a weight takes after a step.
using Constraint = std::function<Tensor(const Tensor& weight)>;

/// Moves each norm along the axes into a range, by the share `rate` of the way.
Constraint minMaxNorm(double minValue = 0, double maxValue = 1, double rate = 1,
                      const Axes& axes = 0);
Constraint maxNorm(double maxValue = 2, const Axes& axes = 0);
Constraint unitNorm(const Axes& axes = 0);
Constraint nonNeg();

}  // namespace weft::constraints

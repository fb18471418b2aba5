// Summaries of a tensor. As in a reduction, they are over one axis, several, or by default all.
#pragma once

#include <weft/tensor.h>

#include <string>
#include <variant>

namespace weft {

/// log(sum(exp(x))), without overflow. Of no elements it is -infinity.
Tensor logSumExp(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

struct Moments {
  Tensor mean;
  Tensor variance;
};

/// The mean, and the mean of the squared distances from it.
Moments moments(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// Which norm: 1, 2, an infinity of either sign, "euclidean" or "fro".
struct NormOrder {
  template <Number T>
  NormOrder(T power) : value(static_cast<double>(power)) {}
  NormOrder(const char* name) : value(name) {}
  NormOrder(std::string name) : value(std::move(name)) {}

  std::variant<double, std::string> value;
};

/// The norm of vectors along one axis, of all of x as a vector, or of matrices along two axes.
/// Only vectors have a norm of order 2, and only matrices "fro".
Tensor norm(const Tensor& x, const NormOrder& ord = "euclidean", const Axes& axes = {},
            bool keepDims = false);

/// The square root of the sum of squared magnitudes.
Tensor euclideanNorm(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The average v, moved toward x by a share of 1 - decay. `zeroDebias` divides that share by
/// 1 - decay^step, which makes up for a start at zero; it needs `step`, counted from 1.
Tensor movingAverage(const Tensor& v, const Tensor& x, const Tensor& decay, const Tensor& step = {},
                     bool zeroDebias = true);

}  // namespace weft

// Ops that fold axes away: one, several, or by default all. `keepDims` leaves them with length 1.
#pragma once

#include <weft/tensor.h>

namespace weft {

/// The sum. bool is counted as int32. A float sum is within 1e-6 of the sum of magnitudes.
Tensor sum(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The mean, as float32 or complex64. Of no elements it is NaN.
Tensor mean(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The product. bool is counted as int32.
Tensor prod(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The smallest element, or NaN if there is one, or infinity of none. Ties share the gradient.
Tensor min(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The largest element, or NaN if there is one, or -infinity of none. Ties share the gradient.
Tensor max(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// Whether every element of a bool tensor is true.
Tensor all(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// Whether some element of a bool tensor is true.
Tensor any(const Tensor& x, const Axes& axes = {}, bool keepDims = false);

/// The index of the first smallest element along one axis. It skips NaN.
Tensor argMin(const Tensor& x, int axis = 0);

/// The index of the first largest element along one axis. It skips NaN.
Tensor argMax(const Tensor& x, int axis = 0);

}  // namespace weft

// Ops that move elements without changing them. They take every dtype unless they say otherwise.
#pragma once

#include <weft/tensor.h>

namespace weft {

/// The same elements in another shape, at no cost. One length may be -1, for whatever fits.
Tensor reshape(const Tensor& x, const Shape& shape);

/// x with an axis of length 1 inserted.
Tensor expandDims(const Tensor& x, int axis = 0);

/// x without the given axes of length 1, or by default without all such axes.
Tensor squeeze(const Tensor& x, const Axes& axes = {});

/// x, repeated to fill a shape that it broadcasts to.
Tensor broadcastTo(const Tensor& x, const Shape& shape);

/// x with its axes in the given order, or by default reversed.
Tensor transpose(const Tensor& x, const Axes& order = {});

/// The box of `size` that starts at `begin`. A size of -1, or a missing one, runs to the end.
Tensor slice(const Tensor& x, const PerAxis& begin, const PerAxis& size = {});

/// x with {before, after} copies of a number around each axis. It doesn't take strings.
Tensor pad(const Tensor& x, const std::vector<std::array<int64_t, 2>>& paddings, double value = 0);

/// Tensors joined along an axis. They must agree on the others, and take the highest dtype.
Tensor concat(const Tensors& tensors, int axis = 0);

/// The slices of x along `axis` that the int32 `indices` name. An index out of range is an error.
/// The first `batchDims` axes of x and of `indices` are paired up.
Tensor gather(const Tensor& x, const Tensor& indices, int axis = 0, int batchDims = 0);

/// A new last axis of length `depth` that is `on` at each int32 index, and `off` elsewhere.
/// An index out of range gives a row that is all `off`.
Tensor oneHot(const Tensor& indices, int64_t depth, double on = 1, double off = 0,
              DType dtype = DType::int32);

}  // namespace weft

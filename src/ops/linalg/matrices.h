// What the factorisations and their gradients are written with.
#pragma once

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/linalg.h>
#include <weft/matmul.h>

#include <numeric>

#include "eager/apply.h"
#include "eager/node.h"
#include "ir/arguments.h"
#include "ir/linalg/factorization.h"

namespace weft::linalg {

/// The float dtype that a real argument is factored in.
inline DType dtypeToFactor(std::string_view op, std::string_view argument, const Tensor& x) {
  expectReal(op, argument, TensorAccess::node(op, x)->dtype());
  return elementSize(x.dtype()) == sizeof(double) ? DType::float64 : DType::float32;
}

template <class Def>
Results factor(const Def& op, const Tensor& x) {
  return applyAll(op, {cast(x, dtypeToFactor(Def::kSchema.function, Def::kSchema.inputs, x))});
}

inline Tensor transposed(const Tensor& matrices) {
  std::vector<int64_t> order(matrices.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.end()[-2], order.end()[-1]);
  return transpose(matrices, order);
}

/// `count` rows from `first` on, or columns if the axis is -1.
inline Tensor partOf(const Tensor& matrices, int axis, int64_t first, int64_t count) {
  std::vector<int64_t> begin(matrices.rank(), 0);
  std::vector<int64_t> size(matrices.rank(), -1);
  begin.end()[axis] = first;
  size.end()[axis] = count;
  return slice(matrices, begin, size);
}

/// One identity matrix with the sides and dtype of these.
inline Tensor identityLike(const Tensor& matrices) {
  return eye(matrices.shape()[-2], matrices.shape()[-1], {}, matrices.dtype());
}

/// The lower triangle, with the diagonal halved.
inline Tensor lowerHalf(const Tensor& matrices) {
  return bandPart(matrices, -1, 0) - bandPart(matrices, 0, 0) / 2;
}

/// The gradient for a lower triangle that stands for a whole symmetric matrix.
inline Tensor foldedDown(const Tensor& gradient) {
  return lowerHalf(gradient + transposed(gradient));
}

}  // namespace weft::linalg

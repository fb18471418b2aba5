// Factorisations of float matrices, and what is solved with them. Their batches broadcast.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct FactorizationPlan {
  std::string_view op;
  Shape batch;  ///< The first axes of each result.
  ResultTypes results;
  double rcond = 0;  ///< Of `Lstsq`.
};

struct Solve {
  static constexpr Schema kSchema{"Solve", "solve", "a b"};
  FactorizationPlan infer(Types inputs) const;
};

struct Lstsq {
  static constexpr Schema kSchema{"Lstsq", "lstsq", "a b"};
  std::optional<double> rcond;
  WEFT_FIELDS(rcond)
  FactorizationPlan infer(Types inputs) const;
};

struct Inv {
  static constexpr Schema kSchema{"Inv", "inv", "a"};
  FactorizationPlan infer(Types inputs) const;
};

struct Det {
  static constexpr Schema kSchema{"Det", "det", "a"};
  FactorizationPlan infer(Types inputs) const;
};

/// The gradient of det(a), differentiated along each direction in turn. With none, it is the matrix
/// of cofactors. Its own gradients are of the same form, and none needs an inverse.
struct DetGrad {
  static constexpr Schema kSchema{"DetGrad", "DetGrad", "a ...directions"};
  FactorizationPlan infer(Types inputs) const;
};

struct Cholesky {
  static constexpr Schema kSchema{"Cholesky", "cholesky", "a"};
  FactorizationPlan infer(Types inputs) const;
};

struct Eigh {
  static constexpr Schema kSchema{"Eigh", "eigh", "a"};
  FactorizationPlan infer(Types inputs) const;
};

struct Svd {
  static constexpr Schema kSchema{"Svd", "svd", "a"};
  bool fullMatrices = true;
  WEFT_FIELDS(fullMatrices)
  FactorizationPlan infer(Types inputs) const;
};

/// By one Householder reflection for each column, even the last. Each takes its column to the far
/// side from where it points: a positive first element becomes negative, and any other positive.
struct Qr {
  static constexpr Schema kSchema{"Qr", "qr", "x"};
  bool fullMatrices = false;
  WEFT_FIELDS(fullMatrices)
  FactorizationPlan infer(Types inputs) const;
};

/// The rows and columns of a batch of matrices.
std::pair<int64_t, int64_t> matrixSides(std::string_view op, const Shape& shape);

/// The axes before those.
Shape batchOf(const Shape& shape);

}  // namespace weft::ir

#include "ir/linalg/factorization.h"

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

/// `sides` are each result's axes after the batch's.
FactorizationPlan planFactorization(const Schema& schema, Types inputs,
                                    std::initializer_list<Shape> sides) {
  FactorizationPlan plan{schema.function};
  const DType dtype = inputs[0].dtype;
  expectFloating(plan.op, "a", dtype);
  for (const TensorType& input : inputs) {
    expectDType(plan.op, "b", input.dtype, dtype);
    plan.batch = broadcastShapes(plan.op, plan.batch, batchOf(input.shape));
  }
  for (const Shape& own : sides) {
    Shape shape = plan.batch;
    for (const int64_t length : own) shape.append(length);
    checkedSize(plan.op, shape);
    plan.results.push_back({dtype, shape});
  }
  return plan;
}

int64_t sideOfSquare(const Schema& schema, const Shape& a) {
  const auto [rows, columns] = matrixSides(schema.function, a);
  if (rows != columns) fail(schema.function, "it takes square matrices, but the shape is {}", a);
  return rows;
}

/// The sides of x, where a x = b.
Shape sidesOfSolution(const Schema& schema, const Shape& a, const Shape& b) {
  const auto [equations, unknowns] = matrixSides(schema.function, a);
  const auto [rows, columns] = matrixSides(schema.function, b);
  if (rows != equations) {
    fail(schema.function, "a of shape {} has {} rows, but b of shape {} has {}", a, equations, b,
         rows);
  }
  return {unknowns, columns};
}

}  // namespace

std::pair<int64_t, int64_t> matrixSides(std::string_view op, const Shape& shape) {
  if (shape.rank() < 2) fail(op, "it takes a rank of at least 2, but the shape is {}", shape);
  return {shape[-2], shape[-1]};
}

Shape batchOf(const Shape& shape) { return std::span(shape.begin(), shape.end() - 2); }

FactorizationPlan Solve::infer(Types inputs) const {
  sideOfSquare(kSchema, inputs[0].shape);
  return planFactorization(kSchema, inputs,
                           {sidesOfSolution(kSchema, inputs[0].shape, inputs[1].shape)});
}

FactorizationPlan Lstsq::infer(Types inputs) const {
  const Shape& a = inputs[0].shape;
  auto plan = planFactorization(kSchema, inputs, {sidesOfSolution(kSchema, a, inputs[1].shape)});
  plan.rcond = rcond.value_or(0x1p-52 * static_cast<double>(std::max(a[-2], a[-1])));
  if (plan.rcond < 0 || !std::isfinite(plan.rcond)) {
    fail(plan.op, "rcond must be finite and at least 0, but is {}", plan.rcond);
  }
  return plan;
}

FactorizationPlan Inv::infer(Types inputs) const {
  const int64_t n = sideOfSquare(kSchema, inputs[0].shape);
  return planFactorization(kSchema, inputs, {{n, n}});
}

FactorizationPlan Det::infer(Types inputs) const {
  sideOfSquare(kSchema, inputs[0].shape);
  return planFactorization(kSchema, inputs, {Shape()});
}

FactorizationPlan DetGrad::infer(Types inputs) const {
  const int64_t n = sideOfSquare(kSchema, inputs[0].shape);
  for (const TensorType& direction : inputs.subspan(1)) {
    expectShape(kSchema.function, "directions", direction.shape, inputs[0].shape);
  }
  return planFactorization(kSchema, inputs, {{n, n}});
}

FactorizationPlan Cholesky::infer(Types inputs) const {
  const int64_t n = sideOfSquare(kSchema, inputs[0].shape);
  return planFactorization(kSchema, inputs, {{n, n}});
}

FactorizationPlan Eigh::infer(Types inputs) const {
  const int64_t n = sideOfSquare(kSchema, inputs[0].shape);
  return planFactorization(kSchema, inputs, {{n}, {n, n}});
}

FactorizationPlan Svd::infer(Types inputs) const {
  const auto [m, n] = matrixSides(kSchema.function, inputs[0].shape);
  const int64_t k = std::min(m, n);
  return planFactorization(kSchema, inputs,
                           {{m, fullMatrices ? m : k}, {k}, {fullMatrices ? n : k, n}});
}

FactorizationPlan Qr::infer(Types inputs) const {
  const auto [m, n] = matrixSides(kSchema.function, inputs[0].shape);
  const int64_t k = fullMatrices ? m : std::min(m, n);
  return planFactorization(kSchema, inputs, {{m, k}, {k, n}});
}

}  // namespace weft::ir

// Linear systems, inverses and determinants.
#include "ops/linalg/matrices.h"

namespace weft {
namespace linalg {
namespace {

template <class Def>
Tensor solveWith(const Def& op, const Tensor& given, const Tensor& rightSide) {
  const std::string_view name = Def::kSchema.function;
  const DType dtype = promote(dtypeToFactor(name, "a", given), dtypeToFactor(name, "b", rightSide));
  const Tensor a = cast(given, dtype);
  const Tensor b = cast(rightSide, dtype);
  if (b.rank() == 1) {
    const int64_t rows = ir::matrixSides(name, a.shape()).first;
    if (rows != b.size()) {
      fail(name, "a of shape {} has {} rows, but b has shape {}", a.shape(), rows, b.shape());
    }
    return squeeze(apply(op, {a, expandDims(b, 1)}), -1);
  }
  if (a.rank() != 2 || b.rank() <= 2 || b.size() == 0) return apply(op, {a, b});

  // With the columns of all of b side by side, a is factored once.
  Shape shape = op.infer(std::array{typeOf(a), typeOf(b)}).results[0].shape;
  std::swap(shape[-2], shape[-1]);
  const Tensor columns = transpose(reshape(transposed(b), {-1, b.shape()[-2]}));
  return transposed(reshape(transpose(apply(op, {a, columns})), shape));
}

Tensors solveGradient(const ir::Solve& op, const Backward& call) {
  const Tensor db = apply(op, {transposed(call.inputs[0]), call.dys[0]});
  return {call.needed[0] ? -matMul(db, call.outputs[0], false, true) : Tensor(), db};
}

/// That of a pseudo-inverse whose rank stays the same. The last two terms are for the residual, and
/// for the part of x that a doesn't see.
Tensors lstsqGradient(const ir::Lstsq& op, const Backward& call) {
  const Tensor& a = call.inputs[0];
  const Tensor& x = call.outputs[0];
  const Tensor flipped = transposed(a);
  const Tensor db = apply(op, {flipped, call.dys[0]});
  if (!call.needed[0]) return {Tensor(), db};
  const auto outer = [](const Tensor& u, const Tensor& v) { return matMul(u, v, false, true); };
  return {-outer(db, x) + outer(call.inputs[1] - matMul(a, x), apply(op, {a, db})) +
              outer(apply(op, {flipped, x}), call.dys[0] - matMul(flipped, db)),
          db};
}

Tensors invGradient(const ir::Inv& /*op*/, const Backward& call) {
  const Tensor& inverse = call.outputs[0];
  return {-matMul(matMul(inverse, call.dys[0], true), inverse, false, true)};
}

Tensors detGradient(const ir::Det& /*op*/, const Backward& call) {
  return {expandDims(expandDims(call.dys[0], -1), -1) * apply(ir::DetGrad(), call.inputs)};
}

/// Derivatives can be taken in any order, so dy is just one more direction, or stands in for one.
Tensors detGradGradient(const ir::DetGrad& op, const Backward& call) {
  Tensors gradients(call.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!call.needed[i]) continue;
    Tensors inputs = call.inputs;
    (i == 0 ? inputs.emplace_back() : inputs[i]) = call.dys[0];
    gradients[i] = apply(op, inputs);
  }
  return gradients;
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b) { return solveWith(ir::Solve(), a, b); }

Tensor lstsq(const Tensor& a, const Tensor& b, std::optional<double> rcond) {
  return solveWith(ir::Lstsq{rcond}, a, b);
}

Tensor inv(const Tensor& a) { return factor(ir::Inv(), a)[0]; }

Tensor det(const Tensor& a) { return factor(ir::Det(), a)[0]; }

}  // namespace linalg

void registerSolveOps() {
  addGradient<ir::Solve>(linalg::solveGradient);
  addGradient<ir::Lstsq>(linalg::lstsqGradient);
  addGradient<ir::Inv>(linalg::invGradient);
  addGradient<ir::Det>(linalg::detGradient);
  addGradient<ir::DetGrad>(linalg::detGradGradient);
}

}  // namespace weft

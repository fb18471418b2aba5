// Matrices as products of simpler ones.
#include <weft/reduce.h>

#include "ops/linalg/matrices.h"

namespace weft {
namespace linalg {
namespace {

/// x times the inverse of an upper triangular matrix's transpose.
Tensor overTransposeOf(const Tensor& x, const Tensor& upper) {
  return transposed(apply(ir::Solve(), {upper, transposed(x)}));
}

/// x without its components along the orthonormal columns of `basis`.
Tensor outsideOf(const Tensor& basis, const Tensor& x) {
  return x - matMul(basis, matMul(basis, x, true));
}

Tensor skewed(const Tensor& x) { return x - transposed(x); }

/// 0 where the divisor is no more than rounding. The vectors of equal values can be any basis of
/// their space, so nothing that is well defined changes as they turn within it.
Tensor overUnlessZero(const Tensor& x, const Tensor& divisor, const Tensor& rounding) {
  const Tensor isZero = abs(divisor) <= rounding;
  return where(isZero, 0, x / where(isZero, 1, divisor));
}

/// Eigenvalues or singular values along both axes of a matrix.
struct Spectrum {
  explicit Spectrum(const Tensor& values)
      : across(expandDims(values, -2)),
        down(expandDims(values, -1)),
        // They are worked out in double, and then rounded to their dtype.
        noise(max(abs(across), -1, true) * 0x1p-49),
        rounding(noise + abs(across) * (values.dtype() == DType::float64 ? 0 : 0x1p-21)) {}

  Tensor across;
  Tensor down;
  Tensor noise;
  Tensor rounding;
};

Tensor diagonalMatrices(const Tensor& values) {
  return expandDims(values, -1) * eye(values.shape()[-1], {}, {}, values.dtype());
}

Tensors choleskyGradient(const ir::Cholesky& /*op*/, const Backward& call) {
  const Tensor upper = transposed(call.outputs[0]);
  const Tensor half = apply(ir::Solve(), {upper, lowerHalf(matMul(upper, call.dys[0]))});
  return {foldedDown(apply(ir::Solve(), {upper, transposed(half)}))};
}

Tensors eighGradient(const ir::Eigh& /*op*/, const Backward& call) {
  if (call.inputs[0].size() == 0) return {Tensor()};
  const Spectrum values(call.outputs[0]);
  const Tensor& v = call.outputs[1];
  const Tensor turns = skewed(matMul(v, call.dys[1], true)) / 2;
  const Tensor inner = diagonalMatrices(call.dys[0]) +
                       overUnlessZero(turns, values.across - values.down, values.rounding);
  return {foldedDown(matMul(matMul(v, inner), v, false, true))};
}

/// The first k singular vectors and their gradient. Any others only stay at right angles to them.
std::pair<Tensor, Tensor> leadingVectors(const Tensor& vectors, const Tensor& dy, int64_t k) {
  const int64_t others = vectors.shape()[-1] - k;
  if (others == 0) return {vectors, dy};
  const Tensor leading = partOf(vectors, -1, 0, k);
  const Tensor pull = matMul(partOf(dy, -1, k, others), leading, true);
  return {leading, partOf(dy, -1, 0, k) - matMul(partOf(vectors, -1, k, others), pull)};
}

Tensors svdGradient(const ir::Svd& /*op*/, const Backward& call) {
  if (call.inputs[0].size() == 0) return {Tensor()};
  const Spectrum s(call.outputs[1]);
  const int64_t k = call.outputs[1].shape()[-1];
  const auto [u, du] = leadingVectors(call.outputs[0], call.dys[0], k);
  const auto [v, dv] = leadingVectors(transposed(call.outputs[2]), transposed(call.dys[2]), k);
  const Tensor uTurns = skewed(matMul(u, du, true)) / 2;
  const Tensor vTurns = skewed(matMul(v, dv, true)) / 2;
  Tensor left = matMul(u, diagonalMatrices(call.dys[1]) +
                              overUnlessZero(uTurns + vTurns, s.across - s.down, s.rounding) +
                              overUnlessZero(uTurns - vTurns, s.across + s.down, s.noise));
  if (u.shape()[-2] > k) left += overUnlessZero(outsideOf(u, du), s.across, s.noise);
  const Tensor da = matMul(left, v, false, true);
  if (v.shape()[-2] == k) return {da};
  return {da + matMul(u, overUnlessZero(outsideOf(v, dv), s.across, s.noise), false, true)};
}

/// What the gradient of a full q's last columns adds to that of its first n. Being made of the same
/// reflections, they are the identity's plus d z', where d is the first n less the identity's, and
/// z is d's bottom times the inverse of its top.
Tensor throughLastColumns(const Tensor& first, const Tensor& dLast) {
  const int64_t n = first.shape()[-1];
  const Tensor d = first - identityLike(first);
  const Tensor top = partOf(d, -2, 0, n);
  const Tensor inverse = apply(ir::Inv(), {top});
  const Tensor z = matMul(partOf(d, -2, n, -1), inverse);
  const Tensor dBottom = matMul(matMul(dLast, d, true), inverse, false, true);
  return matMul(dLast, z) + concat({-matMul(z, dBottom, true), dBottom}, -2);
}

Tensors qrGradient(const ir::Qr& /*op*/, const Backward& call) {
  if (call.inputs[0].size() == 0) return {Tensor()};
  const auto [m, n] = ir::matrixSides("qr", call.inputs[0].shape());
  const int64_t k = std::min(m, n);
  const Tensor q = partOf(call.outputs[0], -1, 0, k);
  const Tensor r = partOf(call.outputs[1], -2, 0, k);
  const Tensor dr = bandPart(partOf(call.dys[1], -2, 0, k), 0, -1);
  Tensor dq = partOf(call.dys[0], -1, 0, k);
  if (call.dys[0].shape()[-1] > k) dq += throughLastColumns(q, partOf(call.dys[0], -1, k, -1));

  const Tensor turns = skewed(matMul(q, dq, true) - matMul(dr, r, false, true));
  Tensor moves = matMul(q, bandPart(turns, -1, 0));
  if (m > n) moves += outsideOf(q, dq);
  // A column that has nothing left to reflect doesn't steer its reflection.
  const Tensor square = partOf(r, -1, 0, k);
  const Tensor isFree = sum(bandPart(square, 0, 0), -2, true) == 0;
  const Tensor steered =
      overTransposeOf(where(isFree, 0, moves), where(isFree, identityLike(square), square));
  std::vector<std::array<int64_t, 2>> paddings(r.rank());
  paddings.back()[1] = n - k;
  return {matMul(q, dr) + pad(steered, paddings)};
}

}  // namespace

Tensor cholesky(const Tensor& a) { return factor(ir::Cholesky(), a)[0]; }

Eigh eigh(const Tensor& a) {
  const Results results = factor(ir::Eigh(), a);
  return {results[0], results[1]};
}

SVD svd(const Tensor& a, bool fullMatrices) {
  const Results results = factor(ir::Svd{fullMatrices}, a);
  return {results[0], results[1], results[2]};
}

QR qr(const Tensor& x, bool fullMatrices) {
  const Results results = factor(ir::Qr{fullMatrices}, x);
  return {results[0], results[1]};
}

}  // namespace linalg

void registerFactorizationOps() {
  addGradient<ir::Cholesky>(linalg::choleskyGradient);
  addGradient<ir::Eigh>(linalg::eighGradient);
  addGradient<ir::Svd>(linalg::svdGradient);
  addGradient<ir::Qr>(linalg::qrGradient);
}

}  // namespace weft

// The element-wise ops on complex64, as formulas over its float32 parts. So they fuse, run on every
// backend, and have the gradients of the ops that they are made of.
#include <weft/create.h>
#include <weft/elementwise.h>

#include <cmath>

#include "base/fail.h"
#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "ir/elementwise/complex.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace complex_parts {
namespace {

struct Parts {
  Tensor re;
  Tensor im;
};

// A real term leaves the imaginary part alone: the sign of its zero picks a side of a branch cut.
Parts plus(const Parts& z, double x) { return {z.re + x, z.im}; }
Parts negated(const Parts& z) { return {-z.re, -z.im}; }
Parts conjugate(const Parts& z) { return {z.re, -z.im}; }
Parts timesI(const Parts& z) { return {-z.im, z.re}; }
Parts overI(const Parts& z) { return {z.im, -z.re}; }

Tensor isZero(const Parts& z) { return z.re == 0 && z.im == 0; }
Tensor modulus(const Parts& z) { return abs(complex(z.re, z.im)); }

Parts either(const Tensor& condition, const Parts& a, const Parts& b) {
  return {where(condition, a.re, b.re), where(condition, a.im, b.im)};
}

Parts product(const Parts& a, const Parts& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

Parts quotient(const Parts& a, const Parts& b) {
  // This keeps the squares from overflowing. It cancels out, so it has no gradient.
  const Tensor scale = [&] {
    const Tape::Pause pause;
    return maximum(abs(b.re), abs(b.im));
  }();
  const Parts unit{b.re / scale, b.im / scale};
  const Parts top = product(a, conjugate(unit));
  const Tensor squares = square(unit.re) + square(unit.im);
  const Parts scaled = either(scale == 0, a, {top.re / squares, top.im / squares});
  return {scaled.re / scale, scaled.im / scale};
}

/// A product in which 0 wins over an overflow, so that a real argument has a real result.
Tensor grown(const Tensor& size, const Tensor& factor) {
  return where(isInf(size) && factor == 0, 0, size) * factor;
}

Parts expOf(const Parts& z) {
  const Tensor size = exp(z.re);
  return {grown(size, cos(z.im)), grown(size, sin(z.im))};
}

Parts expm1Of(const Parts& z) {
  return {expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)), expOf(z).im};
}

Parts logOf(const Parts& z) { return {log(modulus(z)), atan2(z.im, z.re)}; }

Parts log1pOf(const Parts& z) {
  const Tensor isSmall = abs(z.re) + abs(z.im) < 0.5;
  const Parts small = either(isSmall, z, {0, 0});
  const Parts plain = logOf(plus(z, 1));
  return {where(isSmall, log1p(small.re * (2 + small.re) + square(small.im)) / 2, plain.re),
          plain.im};
}

/// The larger part comes from a sum, and the smaller from that, so nothing cancels.
Parts sqrtOf(const Parts& z) {
  const Tensor isLeft = z.re < 0;
  const Tensor larger = sqrt(modulus(z) / 2 + where(isLeft, -z.re, z.re) / 2);
  const Tensor smaller = z.im / where(larger == 0, 1, 2 * larger);
  const Tensor side = where(z.im < 0 || 1 / z.im < 0, -1, 1);
  return either(isLeft, {side * smaller, side * larger}, {larger, smaller});
}

Parts powerOf(const Parts& base, const Parts& exponent) {
  const Tensor isOfZero = isZero(base);
  const Parts usual = expOf(product(exponent, logOf(either(isOfZero, {1, 0}, base))));
  const Tensor vanishing = where(exponent.re > 0, 0, NAN);
  // The first power is the one that has a slope at 0.
  const Parts ofZero = either(isZero(plus(exponent, -1)), base, {vanishing, vanishing});
  return either(isOfZero && !isZero(exponent), ofZero, usual);
}

Parts sinhOf(const Parts& z) {
  return {grown(sinh(z.re), cos(z.im)), grown(cosh(z.re), sin(z.im))};
}

Parts coshOf(const Parts& z) {
  return {grown(cosh(z.re), cos(z.im)), grown(sinh(z.re), sin(z.im))};
}

/// By the formula for a sum, in which nothing overflows.
Parts tanhOf(const Parts& z) {
  const Parts terms{tanh(z.re), tan(z.im)};
  return quotient(terms, {1, terms.re * terms.im});
}

Parts sigmoidOf(const Parts& z) {
  const Tensor isLeft = z.re < 0;
  const Parts decayed = expOf(either(isLeft, z, negated(z)));
  return quotient(either(isLeft, decayed, {1, 0}), plus(decayed, 1));
}

// The inverse functions follow Kahan's "Branch cuts for complex elementary functions".

Parts asinOf(const Parts& z) {
  const Parts below = sqrtOf(plus(negated(z), 1));
  const Parts above = sqrtOf(plus(z, 1));
  return {atan2(z.re, product(below, above).re), asinh(product(conjugate(below), above).im)};
}

Parts acosOf(const Parts& z) {
  const Parts below = sqrtOf(plus(negated(z), 1));
  const Parts above = sqrtOf(plus(z, 1));
  return {2 * atan2(below.re, above.re), asinh(product(conjugate(above), below).im)};
}

Parts acoshOf(const Parts& z) {
  const Parts below = sqrtOf(plus(z, -1));
  const Parts above = sqrtOf(plus(z, 1));
  return {asinh(product(conjugate(below), above).re), 2 * atan2(below.im, above.re)};
}

Parts atanhOf(const Parts& z) {
  const Parts above = log1pOf(z);
  const Parts below = log1pOf(negated(z));
  return {(above.re - below.re) / 2, (above.im - below.im) / 2};
}

Parts signOf(const Parts& z) {
  const Tensor size = modulus(z);
  return {divNoNan(z.re, size), divNoNan(z.im, size)};
}

Parts formulaOf(Op op, const Parts& a, const Parts& b) {
  switch (op) {
    case Op::add: return {a.re + b.re, a.im + b.im};
    case Op::sub: return {a.re - b.re, a.im - b.im};
    case Op::mul:
    case Op::square: return product(a, b);
    case Op::div: return quotient(a, b);
    case Op::divNoNan: return either(isZero(b), {0, 0}, quotient(a, either(isZero(b), {1, 0}, b)));
    case Op::pow: return powerOf(a, b);
    case Op::prelu: return either(a.re < 0, product(a, b), a);
    case Op::neg: return negated(a);
    case Op::sign: return signOf(a);
    case Op::reciprocal: return quotient({1, 0}, a);
    case Op::sqrt: return sqrtOf(a);
    case Op::rsqrt: return quotient({1, 0}, sqrtOf(a));
    case Op::exp: return expOf(a);
    case Op::expm1: return expm1Of(a);
    case Op::log: return logOf(a);
    case Op::log1p: return log1pOf(a);
    case Op::sigmoid: return sigmoidOf(a);
    case Op::sin: return overI(sinhOf(timesI(a)));
    case Op::cos: return coshOf(timesI(a));
    case Op::tan: return overI(tanhOf(timesI(a)));
    case Op::sinh: return sinhOf(a);
    case Op::cosh: return coshOf(a);
    case Op::tanh: return tanhOf(a);
    case Op::asin: return asinOf(a);
    case Op::acos: return acosOf(a);
    case Op::atan: return overI(atanhOf(timesI(a)));
    case Op::asinh: return overI(asinOf(timesI(a)));
    case Op::acosh: return acoshOf(a);
    case Op::atanh: return atanhOf(a);
    default: fail(opInfo(op).name, "it doesn't take complex64");
  }
}

}  // namespace
}  // namespace complex_parts

Tensor complexElementwise(Op op, Operands operands) {
  using complex_parts::Parts;
  if (op == Op::abs) return apply(ir::ComplexAbs{}, {*operands[0]});
  const auto partsOf = [](const Tensor* z) { return Parts{real(*z), imag(*z)}; };
  const Parts a = partsOf(operands[op == Op::where ? 1 : 0]);
  const Parts b = operands.size() == 1 ? a : partsOf(operands.back());
  if (op == Op::equal) return a.re == b.re && a.im == b.im;
  if (op == Op::notEqual) return a.re != b.re || a.im != b.im;
  const Parts result = op == Op::where ? either(*operands[0], a, b) : formulaOf(op, a, b);
  return complex(result.re, result.im);
}

}  // namespace weft

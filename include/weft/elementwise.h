// Ops that work element by element. Their operands broadcast, and take the higher of their dtypes.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/elementwise.def>

/// a where the bool `condition` holds, and b elsewhere.
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);
inline Tensor where(std::initializer_list<Literal> condition, const Tensor& a, const Tensor& b) {
  return where(MaskTensor(condition), a, b);
}

inline Tensor operator+(const Tensor& a, const Tensor& b) { return add(a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return sub(a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return mul(a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return div(a, b); }
inline Tensor operator%(const Tensor& a, const Tensor& b) { return mod(a, b); }
inline Tensor operator-(const Tensor& x) { return neg(x); }

inline Tensor operator==(const Tensor& a, const Tensor& b) { return equal(a, b); }
inline Tensor operator!=(const Tensor& a, const Tensor& b) { return notEqual(a, b); }
inline Tensor operator<(const Tensor& a, const Tensor& b) { return less(a, b); }
inline Tensor operator<=(const Tensor& a, const Tensor& b) { return lessEqual(a, b); }
inline Tensor operator>(const Tensor& a, const Tensor& b) { return greater(a, b); }
inline Tensor operator>=(const Tensor& a, const Tensor& b) { return greaterEqual(a, b); }
inline Tensor operator&&(const Tensor& a, const Tensor& b) { return logicalAnd(a, b); }
inline Tensor operator||(const Tensor& a, const Tensor& b) { return logicalOr(a, b); }
inline Tensor operator!(const Tensor& x) { return logicalNot(x); }

// These point the variable at a new tensor. Copies of the old one keep their value.
inline Tensor& operator+=(Tensor& a, const Tensor& b) { return a = a + b; }
inline Tensor& operator-=(Tensor& a, const Tensor& b) { return a = a - b; }
inline Tensor& operator*=(Tensor& a, const Tensor& b) { return a = a * b; }
inline Tensor& operator/=(Tensor& a, const Tensor& b) { return a = a / b; }

}  // namespace weft

// Checks that every kernel definition needs. Each names `op` in its error.
#pragma once

#include <weft/kernel.h>

#include "base/dtype.h"
#include "base/fail.h"

namespace weft {

inline void expectDType(std::string_view op, std::string_view argument, DType actual,
                        DType wanted) {
  if (actual != wanted) fail(op, "argument '{}' must be {}, but is {}", argument, wanted, actual);
}

inline void expectNumeric(std::string_view op, std::string_view argument, DType actual) {
  if (actual == DType::string) fail(op, "argument '{}' must be numeric, but is string", argument);
}

inline void expectReal(std::string_view op, std::string_view argument, DType actual) {
  if (!isReal(actual)) fail(op, "argument '{}' must be real, but is {}", argument, actual);
}

inline void expectFloating(std::string_view op, std::string_view argument, DType actual) {
  if (!isFloating(actual))
    fail(op, "argument '{}' must be float32 or float64, but is {}", argument, actual);
}

/// Any integer dtype will do. tfjs's tests pin the wording.
inline void expectIndices(std::string_view op, std::string_view argument, DType actual) {
  if (!isInteger(actual)) expectDType(op, argument, actual, DType::int32);
}

inline void expectRank(std::string_view op, std::string_view argument, const Shape& shape,
                       int rank) {
  if (shape.rank() == rank) return;
  fail(op, "argument '{}' must have rank {}, but has shape {}", argument, rank, shape);
}

inline void expectShape(std::string_view op, std::string_view argument, const Shape& actual,
                        const Shape& wanted) {
  if (actual == wanted) return;
  fail(op, "argument '{}' must have shape {}, but has {}", argument, wanted, actual);
}

/// Whether an optional input of this shape was left out.
inline bool isAbsent(const Shape& shape) { return shape.rank() == 1 && shape[0] == 0; }

}  // namespace weft

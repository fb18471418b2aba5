#include "ir/elementwise/signature.h"

#include "base/fail.h"

namespace weft {
namespace {

[[noreturn]] void reject(const OpInfo& info, std::span<const DType> operands, size_t index,
                         std::string_view wanted) {
  fail(info.name, "argument '{}' must be {}, but is {}", info.operands[index], wanted,
       operands[index]);
}

bool takesComplex(Op op) {
  using enum Op;
  static constexpr std::array kOps{add,   sub,   mul,    div,        divNoNan, pow,   neg,
                                   abs,   sign,  square, reciprocal, sqrt,     rsqrt, exp,
                                   expm1, log,   log1p,  sigmoid,    sin,      cos,   tan,
                                   sinh,  cosh,  tanh,   asin,       acos,     atan,  asinh,
                                   acosh, atanh, equal,  notEqual,   where,    prelu};
  return std::ranges::find(kOps, op) != kOps.end();
}

}  // namespace

void expectOperands(const OpInfo& info, std::span<const DType> operands, DType dtype) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (traitsOf(operands[i]).kind != traitsOf(dtype).kind)
      reject(info, operands, i, nameOf(dtype));
  }
}

void checkNonRealOperands(const OpInfo& info, std::span<const DType> operands) {
  // Strings can be compared with strings, and nothing else.
  const bool comparesStrings = info.rule == Rule::comparing && operands[0] == operands[1];
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == DType::string && !comparesStrings) reject(info, operands, i, "numeric");
    if (operands[i] == DType::complex64 && !takesComplex(info.op)) {
      reject(info, operands, i, "real");
    }
  }
}

}  // namespace weft

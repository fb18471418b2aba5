#include "program/signature.h"

#include "base/dtype.h"
#include "base/fail.h"

namespace weft {
namespace {

[[noreturn, gnu::noinline]] void reject(const OpInfo& info, std::span<const DType> operands,
                                        size_t index, std::string_view wanted) {
  fail(info.name, "argument '{}' must be {}, but is {}", info.operands[index], wanted,
       operands[index]);
}

void requireAll(const OpInfo& info, std::span<const DType> operands, DType dtype) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != dtype) reject(info, operands, i, nameOf(dtype));
  }
}

bool takesComplex(Op op) {
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::neg || op == Op::abs ||
         op == Op::square || op == Op::equal || op == Op::notEqual || op == Op::where;
}

/// Strings can be compared with strings, and nothing else.
[[gnu::noinline]] void checkUnreal(const OpInfo& info, std::span<const DType> operands) {
  const bool comparesStrings = info.rule == Rule::comparing && operands[0] == operands[1];
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == DType::string && !comparesStrings) reject(info, operands, i, "numeric");
    if (operands[i] == DType::complex64 && !takesComplex(info.op)) {
      reject(info, operands, i, "real");
    }
  }
}

}  // namespace

Signature signatureOf(const OpInfo& info, std::span<const DType> operands) {
  DType highest = DType::boolean;
  for (const DType dtype : operands) highest = promote(highest, dtype);
  if (!isReal(highest)) checkUnreal(info, operands);
  const DType counted = promote(highest, DType::int32);

  switch (info.rule) {
    case Rule::numeric: return {counted, highest};
    case Rule::counting: return {counted, counted};
    case Rule::floating: return {DType::float32, DType::float32};
    case Rule::comparing: return {highest, DType::boolean};
    case Rule::testing: return {DType::float32, DType::boolean};
    case Rule::logical: requireAll(info, operands, DType::boolean); break;
    case Rule::integer: requireAll(info, operands, DType::int32); break;
    case Rule::selecting: requireAll(info, operands.first(1), DType::boolean); break;
    case Rule::likeFirst: return {promote(operands[0], DType::int32), operands[0]};
  }
  return {highest, highest};
}

}  // namespace weft

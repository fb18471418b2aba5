// What each dtype rule of the op table means.
#pragma once

#include "base/dtype.h"
#include "ir/elementwise/op_table.h"

namespace weft {

struct Signature {
  DType working;  ///< What the operands are cast to, a `selecting` op's first aside.
  DType result;
};

/// Throws unless each of these operands, which are the op's first, is of this dtype's kind.
void expectOperands(const OpInfo& info, std::span<const DType> operands, DType dtype);

/// Throws unless the op takes each complex64 or string among its operands.
void checkNonRealOperands(const OpInfo& info, std::span<const DType> operands);

/// Applies an op's rule, or throws an error that names the operand it doesn't take. complex64 and
/// string come back as the working dtype where the rule allows them: programs can't run those.
/// It is inline because a call would show in the time of a small op.
inline Signature signatureOf(const OpInfo& info, std::span<const DType> operands) {
  DType highest = DType::boolean;
  for (const DType dtype : operands) highest = promote(highest, dtype);
  if (!isReal(highest)) checkNonRealOperands(info, operands);
  const DType counted = promote(highest, DType::int32);
  const DType continuous = promote(highest, DType::float32);

  switch (info.rule) {
    case Rule::numeric: return {counted, highest};
    case Rule::counting: return {counted, counted};
    case Rule::floating: return {continuous, continuous};
    case Rule::comparing: return {highest, DType::boolean};
    case Rule::testing: return {continuous, DType::boolean};
    case Rule::logical: expectOperands(info, operands, DType::boolean); break;
    case Rule::integer: expectOperands(info, operands, DType::int32); break;
    case Rule::selecting:
      expectOperands(info, operands.first(1), DType::boolean);
      if (operands[1] == operands[2]) return {operands[1], operands[1]};
      break;
    case Rule::likeFirst: return {promote(operands[0], DType::int32), widened(operands[0])};
  }
  return {highest, highest};
}

}  // namespace weft

// What each dtype rule of the op table means.
#pragma once

#include "program/op_table.h"

namespace weft {

struct Signature {
  DType working;  ///< What the operands are cast to, a `selecting` op's first aside.
  DType result;
};

/// Applies an op's rule, or throws an error that names the operand it doesn't take. complex64 and
/// string come back as the working dtype where the rule allows them: programs can't run those.
Signature signatureOf(const OpInfo& info, std::span<const DType> operands);

}  // namespace weft

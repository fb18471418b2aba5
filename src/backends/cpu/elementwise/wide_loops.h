// The primitives of the op table on int64 and float64.
#pragma once

#include <weft/program.h>

namespace weft::cpu {

/// One op on arrays, of which it reads only `count` elements. One of up to 32 bits is a `Word`.
using WideLoop = void (*)(const void* a, const void* b, const void* c, void* out, int64_t count);

/// For the best SIMD target that this CPU has. `operands` is the dtype of the last operand, and it
/// or the result has 64 bits.
WideLoop findWideLoop(Op op, DType operands, DType result);

}  // namespace weft::cpu

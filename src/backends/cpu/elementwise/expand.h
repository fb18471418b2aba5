#pragma once

#include <weft/dtype.h>

#include "backends/cpu/simd/lanes.h"

namespace weft::cpu {

/// The code that brings inputs into blocks. Each may write up to kMaxLanes words past its result.
struct ExpandTable {
  /// From bools or a narrow dtype. It reads nothing past the elements.
  void (*widen)(DType dtype, const void* in, int64_t count, Word* out);
  void (*copy)(const Word* in, int64_t count, Word* out);
  /// Writes each of `rows` runs of `run` words `times` times.
  void (*repeat)(const Word* in, int64_t rows, int64_t run, int64_t times, Word* out);
};

/// For the best SIMD target that this CPU has.
const ExpandTable& expandTable();

}  // namespace weft::cpu

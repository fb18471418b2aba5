#pragma once

#include <weft/backend.h>

namespace weft::cpu {

/// Reduces a program's output block by block. The order of the arithmetic follows from the
/// reduction's shape alone, so neither fusion nor the number of threads changes a bit.
HostBuffer reduce(const Program& program, const Buffers& inputs, const Reduction& reduction);

}  // namespace weft::cpu

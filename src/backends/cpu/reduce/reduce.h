#pragma once

#include <weft/backend.h>

namespace weft::cpu {

/// Reduces a program's output block by block. The order of the arithmetic follows from the
/// reduction's shape alone, so neither fusion nor the number of threads changes a bit.
HostBuffer reduce(const Program& program, const Buffers& inputs, const Reduction& reduction);

/// Whether `reduceSmall` takes this: one fold of words, within a block.
bool isSmallReduction(const HostBuffer& input, const Reduction& reduction);

/// The same bits as `reduce` of a stored, padded input, with no program to schedule.
void reduceSmall(const HostBuffer& input, const Reduction& reduction, HostBuffer& result);

}  // namespace weft::cpu

#pragma once

#include <weft/backend.h>

namespace weft::cpu {

/// Reduces a program's output block by block. The order of the arithmetic follows from the
/// reduction's shape alone, so neither fusion nor the number of threads changes a bit.
void reduceInto(const Program& program, std::span<const BufferPtr> inputs,
                const Reduction& reduction, HostBuffer& result);

/// Whether `reduceSmall` takes this: one fold of words, within a block.
bool isSmallReduction(const HostBuffer& input, const Reduction& reduction);

/// The same bits as `reduceInto` of a stored, padded input, with no program to schedule.
void reduceSmall(const HostBuffer& input, const Reduction& reduction, HostBuffer& result);

}  // namespace weft::cpu

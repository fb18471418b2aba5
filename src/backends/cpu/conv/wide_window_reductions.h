// What window_reductions.h does, in plain loops for elements of 64 bits.
#pragma once

#include "backends/cpu/conv/patches.h"
#include "backends/kernel.h"
#include "ir/nn/pool.h"

namespace weft::cpu {

/// `sumPatches` for float64.
void sumWidePatches(const Patches& patches, Patches::Direction direction,
                    std::span<const double> divisors, const HostBuffer& sources,
                    HostBuffer& targets);

/// `searchPatches` for int64 and float64. The inputs are x and maybe a filter, and the outputs the
/// maxima and maybe their indices.
void searchWidePatches(const Patches& patches, ir::Numbering numbering, Inputs inputs,
                       Outputs outputs);

}  // namespace weft::cpu

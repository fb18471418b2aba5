#pragma once

#include "ir/indexing/gather.h"

namespace weft::cpu {

/// The table in which each numeric slice is added at its index, unless that is out of range.
HostBuffer sumByIndex(const ir::IndexedSlices& layout, const HostBuffer& slices,
                      const HostBuffer& indices);

}  // namespace weft::cpu

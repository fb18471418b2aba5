// The search for each window's maximum, which max pooling and dilation share.
#pragma once

#include "kernel/pool.h"

namespace weft::cpu {

/// The maxima, of shape `shape`, and then their indices if `numbering` asks for them. Of tied
/// elements the first wins. Without a `filter` to add to each window it skips NaN.
Arrays windowMaxima(const kernel::Window& window, const Shape& shape, const HostBuffer& x,
                    const HostBuffer* filter, kernel::Numbering numbering);

}  // namespace weft::cpu

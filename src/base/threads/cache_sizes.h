// The data caches that a core has to itself.
#pragma once

#include <cstddef>

namespace weft {

/// In bytes.
struct CacheSizes {
  size_t first;
  size_t second;
};

/// Where the system doesn't tell, they are those of a modest core.
const CacheSizes& cacheSizes();

}  // namespace weft

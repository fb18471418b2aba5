#include "base/threads/cache_sizes.h"

#include <unistd.h>

#include <algorithm>

namespace weft {

const CacheSizes& cacheSizes() {
  static const CacheSizes sizes = [] {
    CacheSizes found{size_t{32} << 10, size_t{512} << 10};
#ifdef _SC_LEVEL2_CACHE_SIZE
    // A larger second level is shared by several cores.
    constexpr long kMostOwnBytes = 2 << 20;
    if (const long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) found.first = bytes;
    if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) {
      found.second = std::min(bytes, kMostOwnBytes);
    }
#endif
    return found;
  }();
  return sizes;
}

}  // namespace weft

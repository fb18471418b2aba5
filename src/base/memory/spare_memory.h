// How much freed memory the process can keep without starving anything else.
#pragma once

#include <cstddef>
#include <string>

namespace weft {

/// The most bytes that a cache may have, if it now has `cached`. It is a share of what is free in
/// the machine, in the container, and under `ulimit -d` and `ulimit -v`. `untouched` bytes have
/// just been mapped, and will soon take memory. `root` is prefixed to /proc and /sys.
size_t roomForCache(size_t cached, size_t untouched, const std::string& root = "") noexcept;

}  // namespace weft

// What the library needs of host buffers beyond their public class.
#pragma once

#include <weft/buffer.h>

namespace weft {

/// The owner of memory that has become Weft's, whose bytes count as in use while it lives.
std::shared_ptr<const void> countedAsInUse(std::shared_ptr<const void> owner, size_t bytes);

/// A buffer whose elements are all `value`, converted as by `cast`. Strings are empty.
HostBuffer filledBuffer(DType dtype, int64_t size, double value);

}  // namespace weft

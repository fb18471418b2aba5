// What the library needs of host buffers beyond their public class.
#pragma once

#include <weft/buffer.h>

namespace weft {

/// The bytes in all live host buffers.
int64_t hostBytesInUse();

/// A buffer whose elements are all `value`, converted as by `cast`. Strings are empty.
HostBuffer filledBuffer(DType dtype, int64_t size, double value);

}  // namespace weft

#pragma once

#include <weft/buffer.h>

#include "base/dtype.h"
#include "base/threads/pool.h"

namespace weft {

/// Sets each element of a float32 or int32 buffer to the double `valueAt(index)`.
template <class ValueAt>
void generate(HostBuffer& buffer, const ValueAt& valueAt) {
  withElementType<float, int32_t>(buffer.dtype(), [&]<class T>(T) {
    T* out = buffer.data<T>();
    parallelFor(buffer.size(), 2, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = fromDouble<T>(valueAt(i));
    });
  });
}

}  // namespace weft

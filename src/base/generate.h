// Filling a buffer from a function of each element's place.
#pragma once

#include <weft/buffer.h>

#include <array>

#include "base/threads/pool.h"

namespace weft {

/// Writes numbers into a buffer from `first` on, converted as by `cast`.
void storeNumbers(std::span<const double> numbers, HostBuffer& buffer, int64_t first);

/// Sets each element of a numeric buffer to `valueAt(index)`. That is a double or, for an int64
/// buffer, may be an int64_t.
template <class ValueAt>
void generate(HostBuffer& buffer, const ValueAt& valueAt) {
  parallelFor(buffer.size(), 2, [&](int64_t begin, int64_t end) {
    if constexpr (std::same_as<decltype(valueAt(0)), int64_t>) {
      auto* out = buffer.data<int64_t>();
      for (int64_t i = begin; i < end; ++i) out[i] = valueAt(i);
    } else {
      std::array<double, 256> block;
      for (int64_t first = begin; first < end; first += std::ssize(block)) {
        const int64_t count = std::min<int64_t>(std::ssize(block), end - first);
        for (int64_t i = 0; i < count; ++i) block[i] = valueAt(first + i);
        storeNumbers(std::span(block).first(count), buffer, first);
      }
    }
  });
}

}  // namespace weft

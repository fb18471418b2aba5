#pragma once

#include <weft/buffer.h>

#include "base/threads/pool.h"

namespace weft::cpu {

/// Making a string takes about as long as plain work on this many numbers.
inline constexpr int64_t kStringWeight = 32;

/// Calls `body(i, text)` for each string of a buffer, on several threads if they are many or long.
template <class Body>
void forEachString(const HostBuffer& strings, const Body& body) {
  const auto* texts = strings.data<std::string>();
  const int64_t count = strings.size();
  int64_t bytes = 0;
  for (int64_t i = 0; i < count; ++i) bytes += std::ssize(texts[i]);
  parallelFor(count, kStringWeight + bytes / (count + 1), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i, std::string_view(texts[i]));
  });
}

}  // namespace weft::cpu

// Sampling images four channels at a time.
#pragma once

#include <cstdint>
#include <cstring>

namespace weft::cpu {

/// Four channels: a whole pixel of a picture, in a vector that every CPU has.
using ChannelQuad [[gnu::vector_size(16)]] = float;

/// Four elements, as floats.
template <class T>
ChannelQuad loadChannels(const T* in) {
  using Stored [[gnu::vector_size(4 * sizeof(T))]] = T;
  Stored stored;
  std::memcpy(&stored, in, sizeof stored);
  return __builtin_convertvector(stored, ChannelQuad);
}

/// Sets a pixel to `quadAt(c)` for every fourth channel c. That reads and writes up to three
/// elements past the pixel; the next pixel overwrites those.
template <class QuadAt>
[[gnu::always_inline]] inline void writePixel(int64_t channels, float* out, const QuadAt& quadAt) {
  int64_t c = 0;
  do {
    const ChannelQuad quad = quadAt(c);
    std::memcpy(out + c, &quad, sizeof quad);
    c += 4;
  } while (c < channels);
}

}  // namespace weft::cpu

// Sampling images several channels at a time.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace weft::cpu {

/// Four channels are a whole pixel of a picture, but no vector that every CPU has holds four
/// doubles.
template <class F>
inline constexpr int64_t kChannelsAtOnce = sizeof(F) > 4 ? 2 : 4;

template <class F>
struct ChannelTypes {
  using Vector [[gnu::vector_size(kChannelsAtOnce<F> * sizeof(F))]] = F;
};

template <class F>
using Channels = typename ChannelTypes<F>::Vector;

/// So many elements, as Fs.
template <class F, class T>
Channels<F> loadChannels(const T* in) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Stored [[gnu::vector_size(kChannelsAtOnce<F> * sizeof(T))]] = T;
    Stored stored;
    std::memcpy(&stored, in, sizeof stored);
    return __builtin_convertvector(stored, Channels<F>);
  } else {
    return Channels<F>{in[0], in[1], in[2], in[3]};
  }
}

/// Sets a pixel to `channelsAt(c)` for each vector of channels from c on. That reads and writes up
/// to three elements past the pixel; the next pixel overwrites those.
template <class F, class ChannelsAt>
[[gnu::always_inline]] inline void writePixel(int64_t channels, F* out,
                                              const ChannelsAt& channelsAt) {
  int64_t c = 0;
  do {
    const Channels<F> values = channelsAt(c);
    std::memcpy(out + c, &values, sizeof values);
    c += kChannelsAtOnce<F>;
  } while (c < channels);
}

}  // namespace weft::cpu

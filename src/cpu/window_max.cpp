#include "cpu/window_max.h"

#include <limits>

#include "cpu/patches.h"

namespace weft::cpu {
namespace {

using kernel::Numbering;

template <class T>
constexpr T kBelowAll = std::numeric_limits<T>::lowest();
template <>
constexpr float kBelowAll<float> = -std::numeric_limits<float>::infinity();

/// Sets one pixel, whose first channel has the index `first`, against the best so far. It wins
/// ties, since pixels come last to first.
template <bool Filtered, bool Numbered, class T>
void challengeMaxima(const T* __restrict x, const T* __restrict filter, int64_t channels,
                     int64_t first, T* __restrict best, int32_t* __restrict indexes) {
  using Sum = std::conditional_t<std::floating_point<T>, T, uint32_t>;  // So that int32 wraps.
  auto index = static_cast<uint32_t>(first);
  for (int64_t c = 0; c < channels; ++c, ++index) {
    T value = x[c];
    if constexpr (Filtered) value = static_cast<T>(Sum(value) + Sum(filter[c]));
    const T held = best[c];
    const bool isNan = Filtered && value != value;
    best[c] = isNan ? value : std::max(held, value);
    if constexpr (Numbered) {
      // A mask, because a choice would become a conditional store, which doesn't vectorise.
      const int32_t wins = -static_cast<int32_t>((value >= held) | isNan);
      indexes[c] = (static_cast<int32_t>(index) & wins) | (indexes[c] & ~wins);
    }
  }
}

template <bool Filtered, bool Numbered, class T>
void searchWindows(const kernel::Window& window, const T* x, const T* filter, Numbering numbering,
                   T* maxima, int32_t* indexes) {
  const Patches patches(window, Patches::Direction::forward);
  const int64_t channels = window.channels;
  const auto search = [&](const Patches::Patch& patch) {
    T* best = maxima + patch.target * channels;
    int32_t* found = Numbered ? indexes + patch.target * channels : nullptr;
    std::fill_n(best, channels, kBelowAll<T>);
    if constexpr (Numbered) std::fill_n(found, channels, -1);
    const int64_t origin = numbering == Numbering::inBatch ? patch.image : 0;
    patches.forEachSource(patch, [&](int64_t source, int64_t row, int64_t column) {
      const int64_t tap = Filtered ? row * window.axes[2].size + column : 0;
      const int64_t pixel = numbering == Numbering::inFilter ? tap : origin + source;
      challengeMaxima<Filtered, Numbered>(x + (patch.image + source) * channels,
                                          filter + tap * channels, channels, pixel * channels, best,
                                          found);
    });
  };
  patches.share([&](int64_t begin, int64_t end) { patches.forEach(begin, end, search); });
}

}  // namespace

Arrays windowMaxima(const kernel::Window& window, const Shape& shape, const HostBuffer& x,
                    const HostBuffer* filter, Numbering numbering) {
  const bool isNumbered = numbering != Numbering::none;
  HostBuffer maxima(x.dtype(), shape.elements());
  HostBuffer indexes(DType::int32, isNumbered ? shape.elements() : 0);
  const auto searchAs = [&]<class T>(T* out) {
    const auto search =
        filter != nullptr
            ? (isNumbered ? searchWindows<true, true, T> : searchWindows<true, false, T>)
            : (isNumbered ? searchWindows<false, true, T> : searchWindows<false, false, T>);
    if (maxima.size() == 0) return;
    search(window, x.data<T>(), filter != nullptr ? filter->data<T>() : nullptr, numbering, out,
           indexes.data<int32_t>());
  };
  switch (x.dtype()) {
    case DType::boolean: searchAs(maxima.data<bool>()); break;
    case DType::int32: searchAs(maxima.data<int32_t>()); break;
    default: searchAs(maxima.data<float>());
  }
  Arrays outputs;
  outputs.emplace_back(shape, std::move(maxima));
  if (isNumbered) outputs.emplace_back(shape, std::move(indexes));
  return outputs;
}

}  // namespace weft::cpu

#include "ir/arrange/view.h"

#include <cstring>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

// A tile reads whole cache lines along one axis and writes them along the other.
constexpr int64_t kTileSide = 32;

struct Axis {
  int64_t length = 1;
  int64_t inStride = 0;
  int64_t outStride = 0;
};

/// A view as matrices: its last axis across, one other down, and the rest outside.
struct Matrices {
  explicit Matrices(const ir::View& view) {
    const size_t last = view.axes.size() - 1;
    across = {view.axes[last].length, view.axes[last].stride, 1};
    int64_t outStride = across.length;
    for (size_t i = last; i-- > 0; outStride *= view.axes[i].length) {
      outer.push_back({view.axes[i].length, view.axes[i].stride, outStride});
    }
    if (outer.empty()) return;
    Axis* chosen = std::ranges::find(outer, 1, &Axis::inStride);
    if (chosen == outer.end()) chosen = outer.begin();
    down = *chosen;
    std::copy(chosen + 1, outer.end(), chosen);
    outer.pop_back();
  }

  SmallVector<Axis, size_t{2} * kMaxRank> outer;  ///< Innermost first.
  Axis down;
  Axis across;
};

/// Copies a tile whose columns are contiguous in the input, four by four in registers. It takes at
/// least four columns, and reads up to three elements past each.
void transposeWords(const uint32_t* corner, uint32_t* target, Axis down, Axis across) {
  using Quad [[gnu::vector_size(16)]] = uint32_t;
  for (int64_t top = 0; top < down.length; top += 4) {
    const int64_t rows = down.length - top;
    for (int64_t next = 0; next < across.length; next += 4) {
      const int64_t left = std::min(next, across.length - 4);
      const auto column = [&](int64_t i) {
        Quad quad;
        std::memcpy(&quad, corner + (left + i) * across.inStride + top, sizeof quad);
        return quad;
      };
      const auto write = [&](int64_t i, Quad row) {
        if (i < rows) std::memcpy(target + (top + i) * down.outStride + left, &row, sizeof row);
      };
      const auto low = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
      const auto high = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
      const Quad a = column(0);
      const Quad b = column(1);
      const Quad c = column(2);
      const Quad d = column(3);
      write(0, low(low(a, c), low(b, d)));
      write(1, high(low(a, c), low(b, d)));
      write(2, low(high(a, c), high(b, d)));
      write(3, high(high(a, c), high(b, d)));
    }
  }
}

template <class T>
void copyTile(const T* corner, T* target, Axis down, Axis across) {
  if (across.inStride == 1) {
    return copyRows<T>({corner, down.inStride}, {target, down.outStride}, down.length,
                       across.length);
  }
  if constexpr (std::same_as<T, uint32_t>) {
    if (down.inStride == 1 && across.length >= 4 && std::abs(across.inStride) > 1) {
      return transposeWords(corner, target, down, across);
    }
  }
  // Setting up a loop along a row as short as a pixel takes longer than copying it.
  if (across.length <= 4 && down.length > across.length) {
    for (int64_t column = 0; column < across.length; ++column) {
      copyRows<T>({corner + column * across.inStride, down.inStride},
                  {target + column, down.outStride}, down.length, 1);
    }
    return;
  }
  for (int64_t row = 0; row < down.length; ++row) {
    const T* in = corner + row * down.inStride;
    T* out = target + row * down.outStride;
    if (across.inStride == 0) {
      std::fill_n(out, across.length, *in);
    } else if (across.inStride == -1) {
      std::reverse_copy(in + 1 - across.length, in + 1, out);
    } else {
      copyRows<T>({in, across.inStride}, {out, 1}, across.length, 1);
    }
  }
}

}  // namespace

void copyView(const ir::View& view, Inputs inputs, HostBuffer& output) {
  copyElements(inputs[0], output, [&](const auto* in, auto* out) {
    const Matrices matrices(view);
    const Axis down = matrices.down;
    const Axis across = matrices.across;
    const bool isDense = std::abs(across.inStride) <= 1;
    const int64_t widest =
        isDense ? kMovedAtOnce : std::max(kTileSide, kMovedAtOnce / down.length / 4);
    const int64_t width = std::min(across.length, widest);
    const int64_t height = std::min(down.length, kMovedAtOnce / width);
    const int64_t columns = ceilDiv(across.length, width);
    const int64_t rows = ceilDiv(down.length, height);
    const int64_t tiles =
        view.result.shape.elements() / (down.length * across.length) * rows * columns;

    parallelFor(tiles, width * height, [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t left = tile % columns * width;
        const int64_t top = tile / columns % rows * height;
        int64_t from = view.offset + top * down.inStride + left * across.inStride;
        int64_t to = top * down.outStride + left;
        int64_t rest = tile / (columns * rows);
        for (const Axis& axis : matrices.outer) {
          from += rest % axis.length * axis.inStride;
          to += rest % axis.length * axis.outStride;
          rest /= axis.length;
        }
        copyTile(in + from, out + to,
                 {std::min(height, down.length - top), down.inStride, down.outStride},
                 {std::min(width, across.length - left), across.inStride, 1});
      }
    });
  });
}

void registerViewKernels() {
  addKernel<ir::Transpose, copyView>(kName);
  addKernel<ir::Slice, copyView>(kName);
  addKernel<ir::StridedSlice, copyView>(kName);
  addKernel<ir::Reverse, copyView>(kName);
  addKernel<ir::Tile, copyView>(kName);
  addKernel<ir::BroadcastCopy, copyView>(kName);
}

}  // namespace weft::cpu

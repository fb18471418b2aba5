#include "kernel/view.h"

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/moving.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

// A tile reads whole cache lines along one axis and writes them along the other.
constexpr int64_t kTileSide = 32;
constexpr int64_t kTileElements = 4096;

struct Axis {
  int64_t length = 1;
  int64_t inStride = 0;
  int64_t outStride = 0;
};

/// A view as matrices: its last axis across, one other down, and the rest outside.
struct Matrices {
  explicit Matrices(const kernel::View& view) {
    int64_t outStride = view.shape.elements();
    for (const auto [length, stride] : view.axes) {
      outStride /= length;
      outer.push_back({length, stride, outStride});
    }
    across = outer.back();
    outer.pop_back();
    if (outer.empty()) return;
    auto chosen = std::ranges::find(outer, 1, &Axis::inStride);
    if (chosen == outer.end()) --chosen;
    down = *chosen;
    outer.erase(chosen);
    std::ranges::reverse(outer);
  }

  std::vector<Axis> outer;  ///< Innermost first.
  Axis down;
  Axis across;
};

template <class T>
void copyTile(const T* corner, T* target, Axis down, Axis across) {
  // Setting up a loop along a row as short as a pixel takes longer than copying it.
  if (across.length <= 4 && down.length > across.length) {
    for (int64_t column = 0; column < across.length; ++column) {
      const T* in = corner + column * across.inStride;
      T* out = target + column;
      for (int64_t i = 0; i < down.length; ++i) out[i * down.outStride] = in[i * down.inStride];
    }
    return;
  }
  for (int64_t row = 0; row < down.length; ++row) {
    const T* in = corner + row * down.inStride;
    T* out = target + row * down.outStride;
    if (across.inStride == 1) {
      copyRow(in, across.length, out);
    } else if (across.inStride == 0) {
      std::fill_n(out, across.length, *in);
    } else if (across.inStride == -1) {
      std::reverse_copy(in + 1 - across.length, in + 1, out);
    } else {
      for (int64_t i = 0; i < across.length; ++i) out[i] = in[i * across.inStride];
    }
  }
}

HostBuffer copyOut(const kernel::View& view, const Arrays& inputs) {
  return moveElements(inputs[0], view.shape.elements(), [&](const auto* in, auto* out) {
    const Matrices matrices(view);
    const Axis down = matrices.down;
    const Axis across = matrices.across;
    const bool isDense = std::abs(across.inStride) <= 1;
    const int64_t widest =
        isDense ? kTileElements : std::max(kTileSide, kTileElements / down.length / 4);
    const int64_t width = std::min(across.length, widest);
    const int64_t height = std::min(down.length, kTileElements / width);
    const int64_t columns = ceilDiv(across.length, width);
    const int64_t rows = ceilDiv(down.length, height);
    const int64_t tiles = view.shape.elements() / (down.length * across.length) * rows * columns;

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

BufferPtr copyView(const kernel::View& view, const Arrays& inputs) {
  if (view.isAllOf(inputs[0])) return inputs[0].buffer;
  return std::make_shared<HostBuffer>(copyOut(view, inputs));
}

}  // namespace

void registerViewKernels() {
  addKernel<kernel::Transpose>(kName, copyView);
  addKernel<kernel::Slice>(kName, copyView);
  addKernel<kernel::StridedSlice>(kName, copyView);
  addKernel<kernel::Reverse>(kName, copyView);
  addKernel<kernel::Tile>(kName, copyView);
  addKernel<kernel::Stretch>(kName, copyView);
}

}  // namespace weft::cpu

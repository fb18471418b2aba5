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

/// Innermost first.
using CopyAxes = SmallVector<Axis, size_t{2} * kMaxRank>;

/// The axes of a copy from a view to consecutive elements.
CopyAxes axesOf(const ir::View& view) {
  CopyAxes axes;
  int64_t stride = 1;
  for (size_t i = view.axes.size(); i-- > 0; stride *= view.axes[i].length) {
    axes.push_back({view.axes[i].length, view.axes[i].stride, stride});
  }
  return axes;
}

/// Removes the first axis on which a stride is 1, and returns it.
std::optional<Axis> takeDenseAxis(CopyAxes& axes, int64_t Axis::*stride) {
  Axis* found = std::ranges::find(axes, 1, stride);
  if (found == axes.end()) return std::nullopt;
  const Axis axis = *found;
  std::copy(found + 1, axes.end(), found);
  axes.pop_back();
  return axis;
}

/// A copy as matrices: across where the output is consecutive, one other axis down, and the rest
/// outside.
struct Matrices {
  explicit Matrices(CopyAxes axes) : outer(std::move(axes)) {
    across = takeDenseAxis(outer, &Axis::outStride).value_or(Axis{1, 1, 1});
    if (const auto dense = takeDenseAxis(outer, &Axis::inStride)) {
      down = *dense;
    } else if (!outer.empty()) {
      down = outer[0];
      std::shift_left(outer.begin(), outer.end(), 1);
      outer.pop_back();
    }
  }

  CopyAxes outer;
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
void copyTile(const T* corner, T* target, Axis down, Axis across, bool isPadded) {
  if (across.inStride == 1) {
    return copyRows<T>({corner, down.inStride}, {target, down.outStride}, down.length,
                       across.length);
  }
  if constexpr (std::same_as<T, uint32_t>) {
    if (down.inStride == 1 && across.length >= 4 && std::abs(across.inStride) > 1) {
      const int64_t rows = isPadded ? down.length : down.length / 4 * 4;
      transposeWords(corner, target, {rows, 1, down.outStride}, across);
      if (rows == down.length) return;
      corner += rows;
      target += rows * down.outStride;
      down.length -= rows;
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

template <class T>
void copyMatrices(const Matrices& matrices, int64_t size, const T* in, T* out, bool isPadded) {
  const Axis down = matrices.down;
  const Axis across = matrices.across;
  const bool isDense = std::abs(across.inStride) <= 1;
  const int64_t widest =
      isDense ? kMovedAtOnce : std::max(kTileSide, kMovedAtOnce / down.length / 4);
  const int64_t width = std::min(across.length, widest);
  const int64_t height = std::min(down.length, kMovedAtOnce / width);
  const int64_t columns = ceilDiv(across.length, width);
  const int64_t rows = ceilDiv(down.length, height);
  const int64_t tiles = size / (down.length * across.length) * rows * columns;

  parallelFor(tiles, width * height, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t left = tile % columns * width;
      const int64_t top = tile / columns % rows * height;
      int64_t from = top * down.inStride + left * across.inStride;
      int64_t to = top * down.outStride + left;
      int64_t rest = tile / (columns * rows);
      for (const Axis& axis : matrices.outer) {
        from += rest % axis.length * axis.inStride;
        to += rest % axis.length * axis.outStride;
        rest /= axis.length;
      }
      copyTile(in + from, out + to,
               {std::min(height, down.length - top), down.inStride, down.outStride},
               {std::min(width, across.length - left), across.inStride, 1}, isPadded);
    }
  });
}

void copyOut(const ir::View& view, const void* in, void* out, bool isPadded) {
  const int64_t size = view.result.shape.elements();
  if (size == 0) return;
  withMovedType(view.result.dtype, [&]<class T>(const T& /*type*/) {
    copyMatrices(Matrices(axesOf(view)), size, static_cast<const T*>(in) + view.offset,
                 static_cast<T*>(out), isPadded);
  });
}

}  // namespace

void copyView(const ir::View& view, Inputs inputs, HostBuffer& output) {
  copyOut(view, inputs[0].host().bytes(), output.bytes(), true);
}

void gatherView(const ir::View& view, const void* in, void* out) { copyOut(view, in, out, false); }

void scatterView(const ir::View& view, const void* in, void* out) {
  const int64_t size = view.result.shape.elements();
  if (size == 0) return;
  CopyAxes axes = axesOf(view);
  for (Axis& axis : axes) std::swap(axis.inStride, axis.outStride);
  withMovedType(view.result.dtype, [&]<class T>(const T& /*type*/) {
    copyMatrices(Matrices(axes), size, static_cast<const T*>(in),
                 static_cast<T*>(out) + view.offset, false);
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

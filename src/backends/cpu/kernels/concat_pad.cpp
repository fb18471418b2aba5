#include "ir/arrange/concat_pad.h"

#include <memory>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Some rows of a matrix, and some columns of those.
struct MatrixBlock {
  int64_t top;
  int64_t bottom;
  int64_t left;
  int64_t right;
};

/// Calls `body` on blocks that cover a matrix: several short rows, or a part of a long one.
template <class Body>
void forEachBlock(int64_t rows, int64_t length, const Body& body) {
  const int64_t strips = ceilDiv(length, kMovedAtOnce);
  const int64_t width = ceilDiv(length, strips);
  const int64_t height = kMovedAtOnce / width;
  parallelFor(ceilDiv(rows, height) * strips, height * width, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t top = block / strips * height;
      const int64_t left = block % strips * width;
      body(MatrixBlock{top, std::min(rows, top + height), left, std::min(length, left + width)});
    }
  });
}

void concat(const ir::ConcatPlan& concat, Inputs inputs, HostBuffer& output) {
  copyElements(inputs[0], output, [&]<class T>(const T* /*first*/, T* out) {
    const ir::Ints& edges = concat.edges;
    const int64_t length = edges.back();
    forEachBlock(concat.outer, length, [&](MatrixBlock block) {
      auto [top, bottom, left, right] = block;
      for (auto i = std::ranges::upper_bound(edges, left) - edges.begin() - 1; left < right; ++i) {
        const int64_t width = edges[i + 1] - edges[i];
        const T* in = static_cast<const T*>(inputs[i].host().bytes()) + (left - edges[i]);
        const int64_t count = std::min(right, edges[i + 1]) - left;
        copyRows<T>({in + top * width, width}, {out + top * length + left, length}, bottom - top,
                    count);
        left += count;
      }
    });
  });
}

/// Consecutive rows of a padded result that are all padding, or are consecutive rows of the input.
struct PaddedRows {
  /// Those that start at `row`. A row runs along the last of the axes.
  PaddedRows(std::span<const ir::PadPlan::Axis> axes, int64_t row) {
    int64_t stride = 1;
    for (auto axis = axes.rbegin() + 1; axis != axes.rend(); ++axis) {
      const int64_t index = row % axis->padded - axis->before;
      if (axis == axes.rbegin() + 1) {
        const int64_t end = index < axis->length ? axis->length : axis->padded - axis->before;
        count = (index < 0 ? 0 : end) - index;
      }
      isInside &= index >= 0 && index < axis->length;
      source += index * stride;
      stride *= axis->length;
      row /= axis->padded;
    }
  }

  int64_t count = 1;
  bool isInside = true;
  int64_t source = 0;  ///< The input's row, if they are inside.
};

void copyUpdated(const ir::SliceUpdatePlan& plan, Inputs inputs, HostBuffer& output) {
  copyView(ir::viewOf({output.dtype(), {output.size()}}, {1}), inputs, output);
  scatterView(plan.region, inputs[1].host().bytes(), output.bytes());
}

}  // namespace

void copyPadded(const ir::PadPlan& pad, Inputs inputs, HostBuffer& output) {
  const ir::PadPlan::Axis last = pad.axes.back();
  const int64_t fillerSize = std::min(last.padded, kMovedAtOnce);
  const ThreadScratch filler(static_cast<size_t>(fillerSize) * elementSize(output.dtype()));
  withElementType(output.dtype(), [&]<class T>(const T& /*type*/) {
    std::uninitialized_fill_n(filler.as<T>(), fillerSize, fromDouble<T>(pad.value));
  });
  copyElements(inputs[0], output, [&]<class T>(const T* in, T* out) {
    forEachBlock(output.size() / last.padded, last.padded, [&](MatrixBlock block) {
      const int64_t begin = std::clamp(last.before, block.left, block.right);
      const int64_t end = std::clamp(last.before + last.length, block.left, block.right);
      for (int64_t row = block.top; row < block.bottom;) {
        const PaddedRows run(pad.axes, row);
        const int64_t rows = std::min(run.count, block.bottom - row);
        const auto write = [&](StridedRows<const T> from, int64_t left, int64_t right) {
          copyRows(from, {out + row * last.padded + left, last.padded}, rows, right - left);
        };
        const StridedRows<const T> padding{filler.as<T>(), 0};
        if (run.isInside && begin < end) {
          write(padding, block.left, begin);
          write({in + run.source * last.length + (begin - last.before), last.length}, begin, end);
          write(padding, end, block.right);
        } else {
          write(padding, block.left, block.right);
        }
        row += rows;
      }
    });
  });
}

void registerAssembleKernels() {
  addKernel<ir::ConcatV2, concat>(kName);
  addKernel<ir::Pad, copyPadded>(kName);
  addKernel<ir::SliceUpdate, copyUpdated>(kName);
}

}  // namespace weft::cpu

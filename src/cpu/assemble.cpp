#include "kernel/assemble.h"

#include <numeric>

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/moving.h"
#include "kernel/host_buffer.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

HostBuffer concat(const kernel::Concat& concat, const Arrays& inputs) {
  return moveElements(inputs[0], concat.shape.elements(), [&]<class T>(const T* /*first*/, T* out) {
    const int64_t rowLength = concat.shape.elements() / concat.outer;
    // Few long rows are shared out by columns, and many short ones by rows.
    const int64_t strips = ceilDiv(rowLength, kElementsPerTask);
    const int64_t height = std::max<int64_t>(kElementsPerTask / rowLength, 1);
    std::vector<int64_t> ends(inputs.size());
    std::partial_sum(concat.widths.begin(), concat.widths.end(), ends.begin());

    parallelFor(
        ceilDiv(concat.outer, height) * strips, kElementsPerTask, [&](int64_t begin, int64_t end) {
          for (int64_t tile = begin; tile < end; ++tile) {
            const int64_t top = tile / strips * height;
            const int64_t bottom = std::min(concat.outer, top + height);
            int64_t left = tile % strips * kElementsPerTask;
            const int64_t right = std::min(rowLength, left + kElementsPerTask);
            for (auto i = std::ranges::upper_bound(ends, left) - ends.begin(); left < right; ++i) {
              const int64_t width = concat.widths[i];
              const T* in =
                  static_cast<const T*>(inputs[i].host().bytes()) + (left - (ends[i] - width));
              const int64_t count = std::min(right, ends[i]) - left;
              for (int64_t row = top; row < bottom; ++row) {
                copyRow(in + row * width, count, out + row * rowLength + left);
              }
              left += count;
            }
          }
        });
  });
}

HostBuffer pad(const kernel::Pad& pad, const Arrays& inputs) {
  const HostBuffer value = filledBuffer(inputs[0].dtype(), 1, pad.value);
  return moveElements(inputs[0], pad.shape.elements(), [&]<class T>(const T* in, T* out) {
    const T filler = *static_cast<const T*>(value.bytes());
    const kernel::Pad::Axis last = pad.axes.back();
    parallelFor(pad.shape.elements() / last.padded, last.padded, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        int64_t from = 0;
        int64_t stride = last.length;
        bool inside = true;
        int64_t rest = row;
        for (auto axis = pad.axes.rbegin() + 1; axis != pad.axes.rend(); ++axis) {
          const int64_t index = rest % axis->padded - axis->before;
          inside &= index >= 0 && index < axis->length;
          from += index * stride;
          stride *= axis->length;
          rest /= axis->padded;
        }
        T* to = out + row * last.padded;
        const int64_t copied = inside ? last.length : 0;
        std::fill_n(to, last.before, filler);
        if (inside) copyRow(in + from, copied, to + last.before);
        std::fill(to + last.before + copied, to + last.padded, filler);
      }
    });
  });
}

}  // namespace

void registerAssembleKernels() {
  addKernel<kernel::Concat>(kName, concat);
  addKernel<kernel::Pad>(kName, pad);
}

}  // namespace weft::cpu

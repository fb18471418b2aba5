#include "ir/indexing/scatter.h"

#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Reads the slices in order, and keeps running totals for a whole table.
/// `inner` is the layout's, or a constant that equals it.
template <class T, class Width, class Index>
void sumShortSlices(const ir::IndexedSlices& layout, Width inner, const T* slices,
                    const Index* indices, StoredTotal<T>* out) {
  const int64_t weight = (layout.count + layout.length) * inner;
  parallelFor(layout.batches * layout.outer, weight, [&](int64_t begin, int64_t end) {
    const int64_t length = layout.length;
    const int64_t count = layout.count;
    const int64_t size = length * inner;
    const ScratchArray<WideSum<T>> scratch(size);
    auto* sums = scratch.data();
    for (int64_t table = begin; table < end; ++table) {
      std::fill_n(sums, size, 0);
      const T* slice = slices + table * count * inner;
      for (const int64_t row : std::span(indices + table / layout.outer * count, count)) {
        if (row >= 0 && row < length) {
          for (int64_t i = 0; i < inner; ++i) sums[row * inner + i] += slice[i];
        }
        slice += inner;
      }
      storeSums(layout.op, sums, size, out + table * size);
    }
  });
}

/// For each row of each batch's table, the list of the slices that go there, in order.
struct SliceLists {
  static constexpr int64_t kEnd = -1;

  template <class Index>
  SliceLists(const ir::IndexedSlices& layout, const Index* indices, void* scratch)
      : first(static_cast<int64_t*>(scratch)), next(first + layout.batches * layout.length) {
    std::fill(first, next, kEnd);
    for (int64_t batch = 0; batch < layout.batches; ++batch) {
      for (int64_t slice = layout.count - 1; slice >= 0; --slice) {
        const int64_t at = batch * layout.count + slice;
        if (indices[at] < 0 || indices[at] >= layout.length) continue;
        next[at] = std::exchange(first[batch * layout.length + indices[at]], slice);
      }
    }
  }

  int64_t* first;  ///< [batches, length]
  int64_t* next;   ///< [batches, count]
};

/// Finishes one strip of one row at a time, so that its totals stay in cache and threads can share
/// a table.
template <class T>
void sumLongSlices(const ir::IndexedSlices& layout, const T* slices, SliceLists lists,
                   StoredTotal<T>* out) {
  constexpr int64_t kStrip = 512;
  const int64_t strips = ceilDiv(layout.inner, kStrip);
  const int64_t pieces = layout.batches * layout.outer * layout.length * strips;
  const int64_t weight = (layout.count / layout.length + 1) * std::min(kStrip, layout.inner);
  parallelFor(pieces, weight, [&](int64_t begin, int64_t end) {
    const auto [outer, length, count, inner] =
        std::array{layout.outer, layout.length, layout.count, layout.inner};
    std::array<WideSum<T>, kStrip> sums;
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t row = piece / strips;
      const int64_t left = piece % strips * kStrip;
      const int64_t width = std::min(kStrip, inner - left);
      const int64_t table = row / length;
      const int64_t batch = table / outer;
      std::fill_n(sums.begin(), width, 0);
      for (int64_t slice = lists.first[batch * length + row % length]; slice != SliceLists::kEnd;
           slice = lists.next[batch * count + slice]) {
        const T* terms = slices + (table * count + slice) * inner + left;
        for (int64_t i = 0; i < width; ++i) sums[i] += terms[i];
      }
      storeSums(layout.op, sums.data(), width, out + row * inner + left);
    }
  });
}

/// The table in which each slice is added at its index, unless that is out of range.
class SumByIndex {
 public:
  SumByIndex(const ir::IndexedSlices& plan, Constants /*constants*/) : reals_(plan) {
    if (plan.result.dtype == DType::complex64) reals_.inner *= 2;
  }

  size_t scratchBytes() const {
    if (reals_.inner < kLongSlice || reals_.result.shape.elements() == 0) return 0;
    return reals_.batches * (reals_.length + reals_.count) * sizeof(int64_t);
  }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    reals_.checkIndices(inputs[1].host());
    if (outputs[0]->size() == 0) return;
    const auto sum = [&]<class T>(const T* in) {
      ir::withIndices(inputs[1].host(), [&](const auto* rows) {
        auto* out = static_cast<StoredTotal<T>*>(outputs[0]->bytes());
        if (reals_.inner >= kLongSlice)
          return sumLongSlices(reals_, in, {reals_, rows, scratch}, out);
        if (reals_.inner > 1) return sumShortSlices(reals_, reals_.inner, in, rows, out);
        sumShortSlices(reals_, std::integral_constant<int64_t, 1>(), in, rows, out);
      });
    };
    const HostBuffer& slices = inputs[0].host();
    if (slices.dtype() == DType::complex64) return sum(static_cast<const float*>(slices.bytes()));
    withRealElements(slices, sum);
  }

 private:
  static constexpr int64_t kLongSlice = 32;

  ir::IndexedSlices reals_;  // A complex number is two.
};

void replaceRows(const ir::IndexedSlices& replace, Inputs inputs, HostBuffer& result) {
  replace.checkIndices(inputs[1].host());
  const std::span rows(inputs[1].host().data<int32_t>(), replace.count);
  copyElements(inputs[0], result, [&]<class T>(const T* in, T* out) {
    parallelFor(result.size(), 1, [&](int64_t begin, int64_t end) {
      if (inputs[0].shape.empty()) return std::fill(out + begin, out + end, *in);
      std::copy(in + begin, in + end, out + begin);
    });
    const int64_t inner = replace.inner;
    const auto* update = static_cast<const T*>(inputs[2].host().bytes());
    for (const int32_t row : rows) {
      copyRow(update, inner, out + row * inner);
      update += inner;
    }
  });
}

}  // namespace

void registerScatterKernels() {
  addKernel<ir::GatherV2Grad, SumByIndex>(kName);
  addKernel<ir::UnsortedSegmentSum, SumByIndex>(kName);
  addKernel<ir::BinSum, SumByIndex>(kName);
  addKernel<ir::ReplaceRows, replaceRows>(kName);
}

}  // namespace weft::cpu

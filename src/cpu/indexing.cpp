#include "kernel/indexing.h"

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/moving.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

HostBuffer gather(const kernel::Gather& gather, const Arrays& inputs) {
  gather.checkIndices(inputs[1].host());
  const auto* indices = inputs[1].host().data<int32_t>();
  return moveElements(inputs[0], gather.shape.elements(), [&](const auto* in, auto* out) {
    const int64_t inner = gather.inner;
    parallelFor(gather.shape.elements() / inner, inner, [&](int64_t slice, int64_t end) {
      for (int64_t table = slice / gather.count; slice < end; ++table) {
        const int32_t* index = indices + table / gather.outer * gather.count + slice % gather.count;
        const auto* rows = in + table * gather.length * inner;
        for (const int64_t stop = std::min(end, (table + 1) * gather.count); slice < stop;
             ++slice) {
          copyRow(rows + *index++ * inner, inner, out + slice * inner);
        }
      }
    });
  });
}

HostBuffer gatherGrad(const kernel::GatherGrad& scatter, const Arrays& inputs) {
  scatter.checkIndices(inputs[1].host());
  HostBuffer result(DType::float32, scatter.shape.elements());
  if (result.size() == 0) return result;
  const auto* slices = inputs[0].host().data<float>();
  const auto* indices = inputs[1].host().data<int32_t>();
  auto* out = result.data<float>();

  // A task owns a strip of columns of one table, and sums in double: an index may come very often.
  constexpr int64_t kStrip = 16;
  const int64_t strips = ceilDiv(scatter.inner, kStrip);
  const int64_t weight = (scatter.count + scatter.length) * std::min(kStrip, scatter.inner);
  parallelFor(scatter.batches * scatter.outer * strips, weight, [&](int64_t begin, int64_t end) {
    std::vector<double> sums;
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t table = piece / strips;
      const int64_t left = piece % strips * kStrip;
      const int64_t width = std::min(kStrip, scatter.inner - left);
      sums.assign(scatter.length * width, 0);
      for (int64_t i = 0; i < scatter.count; ++i) {
        const float* slice = slices + (table * scatter.count + i) * scatter.inner + left;
        double* sum = &sums[indices[table / scatter.outer * scatter.count + i] * width];
        for (int64_t column = 0; column < width; ++column) sum[column] += slice[column];
      }
      for (int64_t row = 0; row < scatter.length; ++row) {
        std::copy_n(&sums[row * width], width,
                    out + (table * scatter.length + row) * scatter.inner + left);
      }
    }
  });
  return result;
}

}  // namespace

void registerIndexingKernels() {
  addKernel<kernel::Gather>(kName, gather);
  addKernel<kernel::GatherGrad>(kName, gatherGrad);
}

}  // namespace weft::cpu

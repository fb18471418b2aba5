#include "ir/indexing/gather.h"

#include <numeric>
#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

void gather(const ir::IndexedSlices& gather, Inputs inputs, HostBuffer& result) {
  gather.checkIndices(inputs[1].host());
  copyElements(inputs[0], result, [&](const auto* in, auto* out) {
    parallelFor(result.size() / gather.inner, gather.inner, [&](int64_t begin, int64_t end) {
      ir::withIndices(inputs[1].host(), [&](const auto* indices) {
        const int64_t inner = gather.inner;
        for (int64_t slice = begin, table = slice / gather.count; slice < end; ++table) {
          const auto* index = indices + table / gather.outer * gather.count + slice % gather.count;
          const auto* rows = in + table * gather.length * inner;
          const int64_t stop = std::min(end, (table + 1) * gather.count);
          for (; slice < stop; ++slice)
            copyRow(rows + *index++ * inner, inner, out + slice * inner);
        }
      });
    });
  });
}

void flattenIndices(const ir::Coordinates& at, Inputs inputs, HostBuffer& result) {
  parallelFor(result.size(), at.depth, [&](int64_t begin, int64_t end) {
    at.flatten(inputs[0].host(), begin, end, result.data<int32_t>());
  });
}

/// Writes the coordinates of the true elements in a stretch of at most `kElementsPerTask`.
void listTrueIndices(const Shape& shape, const bool* flags, int64_t begin, int64_t end,
                     int32_t* out) {
  // Every offset is stored, and only a true one is kept: a branch on a mask is hard to predict.
  std::array<uint16_t, kElementsPerTask> offsets;
  int64_t found = 0;
  for (int64_t i = begin; i < end; ++i) {
    offsets[found] = static_cast<uint16_t>(i - begin);
    found += static_cast<int64_t>(flags[i]);
  }
  const int last = shape.rank() - 1;
  std::array<int64_t, kMaxRank> place{};
  int64_t previous = -begin;
  for (const int64_t offset : std::span(offsets).first(found)) {
    place[last] += offset - std::exchange(previous, offset);
    for (int axis = last; place[axis] >= shape[axis]; --axis) {
      place[axis - 1] += place[axis] / shape[axis];
      place[axis] %= shape[axis];
    }
    for (int axis = 0; axis <= last; ++axis) *out++ = static_cast<int32_t>(place[axis]);
  }
}

Arrays trueIndices(const ir::TensorType& /*result*/, Inputs inputs) {
  const Shape& condition = inputs[0].shape;
  const bool* flags = inputs[0].host().data<bool>();
  const int64_t size = condition.elements();
  const int64_t stretches = ceilDiv(size, kElementsPerTask);
  const auto forEachStretch = [&](const auto& body) {
    parallelFor(stretches, kElementsPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        body(i, i * kElementsPerTask, std::min(size, (i + 1) * kElementsPerTask));
      }
    });
  };
  std::vector<int64_t> before(stretches + 1);
  forEachStretch([&](int64_t i, int64_t begin, int64_t end) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(flags);
    before[i + 1] = std::accumulate(bytes + begin, bytes + end, 0);
  });
  std::partial_sum(before.begin(), before.end(), before.begin());

  const Shape shape{before.back(), condition.rank()};
  HostBuffer result(DType::int32, shape.elements());
  if (result.size() > 0) {
    forEachStretch([&](int64_t i, int64_t begin, int64_t end) {
      int32_t* out = result.data<int32_t>() + before[i] * shape[1];
      listTrueIndices(condition, flags, begin, end, out);
    });
  }
  return {{shape, std::move(result)}};
}

}  // namespace

void registerIndexingKernels() {
  addKernel<ir::GatherV2, gather>(kName);
  addKernel<ir::FlattenIndices, flattenIndices>(kName);
  addKernel<ir::TrueIndices, trueIndices>(kName);
}

}  // namespace weft::cpu

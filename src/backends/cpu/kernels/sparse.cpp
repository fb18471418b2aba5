#include "ir/sparse/sparse.h"

#include <numeric>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// A counting sort by row, in which an empty row counts as one.
Arrays sparseFillEmptyRows(const ir::SparseFillEmptyRows& fill, const Arrays& inputs) {
  const int64_t rank = fill.rank;
  std::vector<int64_t> lengths(fill.rows);
  for (int64_t i = 0; i < fill.count; ++i) ++lengths[fill.indices[i * rank]];
  HostBuffer splits =
      ir::splitsOfLengths(ir::SparseFillEmptyRows::kOp, fill.rows,
                          [&](int64_t row) { return std::max<int64_t>(lengths[row], 1); });
  auto* nextPlace = splits.data<int32_t>();
  const int64_t total = nextPlace[fill.rows];

  HostBuffer reverseMap(DType::int32, fill.count);
  auto* places = reverseMap.data<int32_t>();
  for (int64_t i = 0; i < fill.count; ++i) places[i] = nextPlace[fill.indices[i * rank]]++;

  const Shape shape{total, rank};
  HostBuffer indices(DType::int32, checkedSize(ir::SparseFillEmptyRows::kOp, shape));
  HostBuffer indicator(DType::boolean, fill.rows);
  auto* index = indices.data<int32_t>();
  auto* isEmpty = indicator.data<bool>();
  HostBuffer values = copyElements(inputs[1], total, [&]<class T>(const T* in, T* out) {
    parallelFor(fill.count, rank + 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        copyRow(&fill.indices[i * rank], rank, index + places[i] * rank);
        out[places[i]] = in[i];
      }
    });
    const T& fallback = *static_cast<const T*>(inputs[3].host().bytes());
    parallelFor(fill.rows, rank + 1, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        isEmpty[row] = lengths[row] == 0;
        if (!isEmpty[row]) continue;
        index[nextPlace[row] * rank] = static_cast<int32_t>(row);
        std::fill_n(index + nextPlace[row] * rank + 1, rank - 1, 0);
        out[nextPlace[row]] = fallback;
      }
    });
  });
  return {Array(shape, std::move(indices)), Array({total}, std::move(values)),
          Array({fill.rows}, std::move(indicator)), Array({fill.count}, std::move(reverseMap))};
}

Arrays sparseReshape(const ir::SparseReshape& reshape, const Arrays& /*inputs*/) {
  const Shape& from = reshape.from;
  const Shape& to = reshape.to;
  const Shape shape{reshape.count, to.rank()};
  HostBuffer indices(DType::int32, checkedSize(ir::SparseReshape::kOp, shape));
  auto* out = indices.data<int32_t>();
  parallelFor(to.empty() ? 0 : reshape.count, from.rank() + to.rank(), [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      int64_t offset = 0;
      for (int axis = 0; axis < from.rank(); ++axis) {
        offset = offset * from[axis] + reshape.indices[i * from.rank() + axis];
      }
      int32_t* index = out + i * to.rank();
      for (int axis = to.rank() - 1; axis > 0; offset /= to[axis--]) {
        index[axis] = static_cast<int32_t>(offset % to[axis]);
      }
      index[0] = static_cast<int32_t>(offset);
    }
  });
  HostBuffer lengths(DType::int32, to.rank());
  std::ranges::copy(to, lengths.data<int32_t>());
  return {Array(shape, std::move(indices)), Array({to.rank()}, std::move(lengths))};
}

/// A task sums a strip of columns of one segment, in a type wider than T: a segment may be long.
template <class T, class Sum>
HostBuffer reduceSparseSegments(const ir::SparseSegments& segments, const T* data) {
  HostBuffer result(kDTypeOf<T>, segments.shape.elements());
  if (result.size() == 0) return result;
  T* out = result.data<T>();
  const int64_t rows = segments.shape[0];
  const int64_t inner = result.size() / rows;
  std::vector<int64_t> starts(rows + 1);
  for (const int64_t id : segments.segmentIds) ++starts[id + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  constexpr int64_t kStrip = 256;
  const auto reduce = [&](int64_t row, int64_t left, auto width) {
    std::array<Sum, kStrip> sums;
    std::fill_n(sums.begin(), int64_t{width}, 0);
    const int64_t count = starts[row + 1] - starts[row];
    for (const int32_t index : segments.indices.subspan(starts[row], count)) {
      const T* in = data + index * inner + left;
      for (int64_t column = 0; column < width; ++column) sums[column] += in[column];
    }
    if (segments.isMean && count > 1) {
      for (int64_t column = 0; column < width; ++column) sums[column] /= static_cast<Sum>(count);
    }
    std::copy_n(sums.begin(), int64_t{width}, out + row * inner + left);
  };
  const int64_t strips = ceilDiv(inner, kStrip);
  const int64_t weight = (starts[rows] / rows + 1) * std::min(inner, kStrip);
  parallelFor(rows * strips, weight, [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      if (inner == 1) {
        // With a constant width the sum stays in a register.
        reduce(piece, 0, std::integral_constant<int64_t, 1>());
      } else {
        const int64_t left = piece % strips * kStrip;
        reduce(piece / strips, left, std::min(kStrip, inner - left));
      }
    }
  });
  return result;
}

HostBuffer sparseSegments(const ir::SparseSegments& segments, const Arrays& inputs) {
  const HostBuffer& data = inputs[0].host();
  return data.dtype() == DType::int32
             ? reduceSparseSegments<int32_t, int64_t>(segments, data.data<int32_t>())
             : reduceSparseSegments<float, double>(segments, data.data<float>());
}

}  // namespace

void registerSparseKernels() {
  addKernel<ir::SparseFillEmptyRows>(kName, sparseFillEmptyRows);
  addKernel<ir::SparseReshape>(kName, sparseReshape);
  addKernel<ir::SparseSegmentSum>(kName, sparseSegments);
  addKernel<ir::SparseSegmentMean>(kName, sparseSegments);
}

}  // namespace weft::cpu

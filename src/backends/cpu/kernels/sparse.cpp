// tfjs's tests pin the texts of many of these errors.
#include "ir/sparse/sparse.h"

#include <numeric>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/splits.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"
#include "ir/indexing/gather.h"

namespace weft::cpu {
namespace {

/// A counting sort by row, in which an empty row counts as one.
Arrays sparseFillEmptyRows(const ir::Unplanned<ir::SparseFillEmptyRows>& /*plan*/, Inputs inputs) {
  constexpr std::string_view kOp = "sparseFillEmptyRows";
  const Int32s given(kOp, inputs[0]);
  const int64_t count = inputs[0].shape[0];
  const int64_t rank = inputs[0].shape[1];
  const int64_t rows = Int32s(kOp, inputs[2])[0];
  if (rows < 0 || (rows == 0 && count > 0)) {
    fail(kOp, "denseShape[0] = {} can't be the number of rows when indices.shape[0] = {}", rows,
         count);
  }
  std::vector<int64_t> lengths(rows);
  for (int64_t i = 0; i < count; ++i) {
    const int32_t row = given[i * rank];
    if (row < 0) fail(kOp, "indices({}, 0) is invalid: {} < 0", i, row);
    if (row >= rows) fail(kOp, "indices({}, 0) is invalid: {} >= {}", i, row, rows);
    ++lengths[row];
  }
  HostBuffer splits =
      splitsOfLengths(kOp, rows, [&](int64_t row) { return std::max<int64_t>(lengths[row], 1); });
  auto* nextPlace = splits.data<int32_t>();
  const int64_t total = nextPlace[rows];

  HostBuffer reverseMap(DType::int32, count);
  auto* places = reverseMap.data<int32_t>();
  for (int64_t i = 0; i < count; ++i) places[i] = nextPlace[given[i * rank]]++;

  const Shape shape{total, rank};
  HostBuffer indices(DType::int32, checkedSize(kOp, shape));
  HostBuffer indicator(DType::boolean, rows);
  auto* index = indices.data<int32_t>();
  auto* isEmpty = indicator.data<bool>();
  HostBuffer values = copyElements(inputs[1], total, [&]<class T>(const T* in, T* out) {
    parallelFor(count, rank + 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        copyRow(&given[i * rank], rank, index + places[i] * rank);
        out[places[i]] = in[i];
      }
    });
    const T& fallback = *static_cast<const T*>(inputs[3].host().bytes());
    parallelFor(rows, rank + 1, [&](int64_t begin, int64_t end) {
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
          Array({rows}, std::move(indicator)), Array({count}, std::move(reverseMap))};
}

constexpr std::string_view kReshapeOp = ir::SparseReshape::kSchema.function;

/// Nothing of such a shape is stored, so it may have up to 2^63 - 1 elements.
Shape denseShapeIn(const Array& input) {
  Shape shape;
  ir::withIndices(input.host(), [&](const auto* lengths) {
    for (int64_t axis = 0; axis < input.shape[0]; ++axis) shape.append(lengths[axis]);
  });
  return shape;
}

int64_t denseSizeOf(const Shape& shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0)
      fail(kReshapeOp, "size {} must be non-negative, not {}", axis, shape[axis]);
    if (__builtin_mul_overflow(size, shape[axis], &size)) {
      fail(kReshapeOp, "shape {} is past the limit of 2^63 - 1 elements", shape);
    }
  }
  return size;
}

/// `asked` with its -1 worked out, once it has as many elements as `from`.
Shape fittedDenseShape(const Shape& from, const Shape& asked) {
  const int64_t size = denseSizeOf(from);
  Shape to = asked;
  const auto free = static_cast<int>(std::ranges::find(asked, -1) - asked.begin());
  if (free < asked.rank()) {
    if (std::ranges::count(asked, -1) > 1) {
      fail(kReshapeOp, "only one output dimension may be -1, but the new shape is {}", asked);
    }
    to[free] = 1;
    const int64_t rest = denseSizeOf(to);
    if (rest == 0) {
      fail(kReshapeOp,
           "the -1 in {} could be any length unless all specified input sizes are non-zero", asked);
    }
    if (size % rest != 0) {
      fail(kReshapeOp, "shape {} has {} elements, but {} needs a multiple of {}", from, size, asked,
           rest);
    }
    to[free] = size / rest;
  }
  if (denseSizeOf(to) != size) {
    fail(kReshapeOp, "Input to reshape is a tensor with {} dense values: shape {} doesn't fit {}",
         size, from, asked);
  }
  if (std::ranges::any_of(to, [](int64_t length) { return length > kMaxInt32; })) {
    fail(kReshapeOp, "the new shape {} has a length that doesn't fit int32", to);
  }
  return to;
}

void sparseReshape(const ir::Unplanned<ir::SparseReshape>& /*plan*/, Inputs inputs,
                   Outputs outputs) {
  const Shape from = denseShapeIn(inputs[1]);
  const Shape to = fittedDenseShape(from, denseShapeIn(inputs[2]));
  std::ranges::copy(to, outputs[1]->data<int32_t>());
  auto* out = outputs[0]->data<int32_t>();
  const int64_t count = from.empty() && to.empty() ? 0 : inputs[0].shape[0];
  parallelFor(count, from.rank() + to.rank(), [&](int64_t begin, int64_t end) {
    ir::withIndices(inputs[0].host(), [&](const auto* indices) {
      for (int64_t i = begin; i < end; ++i) {
        int64_t offset = 0;
        for (int axis = 0; axis < from.rank(); ++axis) {
          const int64_t index = indices[i * from.rank() + axis];
          if (index < 0 || index >= from[axis]) {
            fail(kReshapeOp, "index {} is out of range for axis {} of shape {}", index, axis, from);
          }
          offset = offset * from[axis] + index;
        }
        int32_t* index = out + i * to.rank();
        for (int axis = to.rank() - 1; axis > 0; offset /= to[axis--]) {
          index[axis] = static_cast<int32_t>(offset % to[axis]);
        }
        if (!to.empty()) index[0] = static_cast<int32_t>(offset);
      }
    });
  });
}

/// A task sums a strip of columns of one segment, in a type wider than T: a segment may be long.
template <class Def, class T>
void reduceSparseSegments(const T* data, const Int32s& indices, const Int32s& segmentIds,
                          HostBuffer& result) {
  using Sum = WideSum<T>;
  if (result.size() == 0) return;
  T* out = result.data<T>();
  const int64_t rows = int64_t{segmentIds.back()} + 1;
  const int64_t inner = result.size() / rows;
  std::vector<int64_t> starts(rows + 1);
  for (const int64_t id : segmentIds) ++starts[id + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  constexpr int64_t kStrip = 256;
  const auto reduce = [&](int64_t row, int64_t left, auto width) {
    std::array<Sum, kStrip> sums;
    std::fill_n(sums.begin(), int64_t{width}, 0);
    const int64_t count = starts[row + 1] - starts[row];
    for (const int32_t index : indices.subspan(starts[row], count)) {
      const T* in = data + index * inner + left;
      for (int64_t column = 0; column < width; ++column) sums[column] += in[column];
    }
    if (std::same_as<Def, ir::SparseSegmentMean> && count > 1) {
      for (int64_t column = 0; column < width; ++column) sums[column] /= static_cast<Sum>(count);
    }
    storeSums(Def::kSchema.function, sums.data(), width, out + row * inner + left);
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
}

template <class Def>
Arrays sparseSegments(const ir::TensorType& type, Inputs inputs) {
  constexpr std::string_view kOp = Def::kSchema.function;
  const Array& data = inputs[0];
  const Int32s indices(kOp, inputs[1]);
  const Int32s segmentIds(kOp, inputs[2]);
  if (!segmentIds.empty() && segmentIds.back() < 0) fail(kOp, "segment ids must be >= 0");
  Shape shape = data.shape;
  shape[0] = segmentIds.empty() ? 0 : int64_t{segmentIds.back()} + 1;
  for (size_t i = 0; i < indices.size(); ++i) {
    const int32_t id = segmentIds[i];
    if (id < 0 || id >= shape[0]) {
      fail(kOp,
           "Segment id {} out of range [0, {}), possibly because segmentIds input is not sorted.",
           id, shape[0]);
    }
    if (i > 0 && id < segmentIds[i - 1]) fail(kOp, "segment ids are not increasing");
    if (indices[i] < 0 || indices[i] >= data.shape[0]) {
      fail(kOp, "indices[{}] == {} out of range [0, {})", i, indices[i], data.shape[0]);
    }
  }
  HostBuffer result(type.dtype, checkedSize(kOp, shape));
  withElementType<int32_t, int64_t, float, double>(type.dtype, [&]<class T>(T) {
    reduceSparseSegments<Def>(data.host().data<T>(), indices, segmentIds, result);
  });
  return {Array(shape, std::move(result))};
}

}  // namespace

void registerSparseKernels() {
  addKernel<ir::SparseFillEmptyRows, sparseFillEmptyRows>(kName);
  addKernel<ir::SparseReshape, sparseReshape>(kName);
  addKernel<ir::SparseSegmentSum, sparseSegments<ir::SparseSegmentSum>>(kName);
  addKernel<ir::SparseSegmentMean, sparseSegments<ir::SparseSegmentMean>>(kName);
}

}  // namespace weft::cpu

#include "ir/sparse/ragged.h"

#include <numeric>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// It goes down a level at a time, with the list of that level's rows that are in the result.
Arrays raggedGather(const ir::RaggedGather& gather, const Arrays& inputs) {
  constexpr std::string_view kOp = ir::RaggedGather::kOp;
  Arrays outputs;
  const auto addSplits = [&](int64_t count, const auto& lengthOf) {
    outputs.emplace_back(Shape{count + 1}, ir::splitsOfLengths(kOp, count, lengthOf));
    return outputs.back().host().data<int32_t>();
  };
  const Shape& indices = inputs.back().shape;
  for (int axis = 1; axis < indices.rank(); ++axis) {
    addSplits(indices.elements(0, axis), [&](int64_t /*row*/) { return indices[axis]; });
  }

  std::vector<int32_t> rows(gather.indices.begin(), gather.indices.end());
  for (const ir::Int32Span& from : gather.nestedSplits) {
    const int64_t count = std::ssize(rows);
    const int32_t* to =
        addSplits(count, [&](int64_t i) { return from[rows[i] + 1] - from[rows[i]]; });
    if (&from == &gather.nestedSplits.back()) break;
    std::vector<int32_t> below(to[count]);
    for (int64_t i = 0; i < count; ++i) {
      std::iota(below.begin() + to[i], below.begin() + to[i + 1], from[rows[i]]);
    }
    rows = std::move(below);
  }

  const ir::Int32Span from = gather.nestedSplits.back();
  const auto* to = outputs.back().host().data<int32_t>();
  const Array& values = inputs[inputs.size() - 2];
  Shape shape = values.shape;
  shape[0] = to[rows.size()];
  const int64_t size = checkedSize(kOp, shape);
  outputs.emplace_back(
      shape, copyElements(values, size, [&](const auto* in, auto* out) {
        const int64_t inner = size / shape[0];
        parallelFor(std::ssize(rows), size / std::ssize(rows), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            copyRow(in + from[rows[i]] * inner, (to[i + 1] - to[i]) * inner, out + to[i] * inner);
          }
        });
      }));
  if (indices.empty()) outputs.erase(outputs.begin());
  return outputs;
}

template <class T>
Arrays raggedRangeOf(int64_t rows, const Arrays& inputs) {
  const auto reader = [](const Array& input) {
    return [data = input.host().data<T>(), step = input.shape.rank()](int64_t row) {
      return static_cast<double>(data[row * step]);
    };
  };
  const auto startOf = reader(inputs[0]);
  const auto limitOf = reader(inputs[1]);
  const auto deltaOf = reader(inputs[2]);
  const auto lengthOf = [&](int64_t row) {
    return ir::RaggedRange::lengthOf(startOf(row), limitOf(row), deltaOf(row));
  };
  const Array splits({rows + 1}, ir::splitsOfLengths(ir::RaggedRange::kOp, rows, lengthOf));
  const auto* to = splits.host().data<int32_t>();

  HostBuffer values(kDTypeOf<T>, to[rows]);
  T* out = values.data<T>();
  parallelFor(rows, to[rows] / (rows + 1), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const double start = startOf(row);
      const double delta = deltaOf(row);
      const int32_t length = to[row + 1] - to[row];
      T* range = out + to[row];
      for (int32_t i = 0; i < length; ++i) range[i] = static_cast<T>(start + i * delta);
    }
  });
  return {splits, Array({to[rows]}, std::move(values))};
}

Arrays raggedRange(const ir::RaggedRange& range, const Arrays& inputs) {
  return inputs[0].dtype() == DType::int32 ? raggedRangeOf<int32_t>(range.rows, inputs)
                                           : raggedRangeOf<float>(range.rows, inputs);
}

/// Writes the rows of a ragged tensor, cut or padded, so that each element is written once.
template <class T>
struct RaggedPadder {
  void write(int level, int64_t row, T* out) const {
    const ir::RowPartition& partition = dense.partitions[level];
    const int64_t start = partition.startOf(row);
    const int64_t count = std::min(partition.startOf(row + 1) - start, dense.shape[level + 1]);
    const int64_t stride = strides[level + 1];
    if (&partition == &dense.partitions.back()) {
      copyRow(values + start * stride, count * stride, out);
    } else {
      for (int64_t i = 0; i < count; ++i) write(level + 1, start + i, out + i * stride);
    }
    T* const end = out + strides[level];
    out += count * stride;
    if (period == 1) return std::fill(out, end, *padding);
    for (; out != end; out += period) copyRow(padding, period, out);
  }

  const ir::RaggedTensorToTensor& dense;
  Shape strides;
  const T* values;
  const T* padding;
  int64_t period;  ///< The number of elements in `padding`.
};

HostBuffer raggedTensorToTensor(const ir::RaggedTensorToTensor& dense, const Arrays& inputs) {
  return copyElements(inputs[1], dense.shape.elements(), [&]<class T>(const T* in, T* out) {
    BufferPtr padding = inputs[2].buffer;
    if (padding->size() > 1) {
      const ir::TensorType type{inputs[2].dtype(), inputs[2].shape};
      const auto item = std::make_shared<HostBuffer>(type.dtype, dense.item.elements());
      copyView(ir::BroadcastCopy{dense.item}.infer({&type, 1}), {&inputs[2], 1}, *item);
      padding = item;
    }
    const RaggedPadder<T> padder{dense, stridesOf(dense.shape), in,
                                 static_cast<const T*>(padding->host()->bytes()), padding->size()};
    const int64_t stride = padder.strides[0];
    parallelFor(dense.shape[0], stride, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) padder.write(0, row, out + row * stride);
    });
  });
}

}  // namespace

void registerRaggedKernels() {
  addKernel<ir::RaggedGather>(kName, raggedGather);
  addKernel<ir::RaggedRange>(kName, raggedRange);
  addKernel<ir::RaggedTensorToTensor>(kName, raggedTensorToTensor);
}

}  // namespace weft::cpu

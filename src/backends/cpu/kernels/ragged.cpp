#include "ir/sparse/ragged.h"

#include <numeric>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/splits.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"
#include "ir/create/range.h"

namespace weft::cpu {
namespace {

void checkRaggedSplits(std::string_view op, const Int32s& splits, int64_t items) {
  if (splits.empty()) fail(op, "Ragged splits may not be empty");
  if (splits.front() < 0) fail(op, "Ragged splits must be non-negative");
  if (splits.back() > items) fail(op, "Ragged splits must not point past values");
  if (!std::ranges::is_sorted(splits)) fail(op, "Ragged splits must be sorted in ascending order");
}

Shape raggedIndexAt(int64_t offset, const Shape& shape) {
  Shape index = shape;
  for (int axis = shape.rank() - 1; axis >= 0; offset /= shape[axis--]) {
    index[axis] = offset % shape[axis];
  }
  return index;
}

/// It goes down a level at a time, with the list of that level's rows that are in the result.
Arrays raggedGather(const ir::Unplanned<ir::RaggedGather>& /*plan*/, Inputs inputs) {
  constexpr std::string_view kOp = "raggedGather";
  const Array& values = inputs[inputs.size() - 2];
  std::vector<Int32s> nestedSplits(inputs.size() - 2);
  int64_t length = values.shape[0];
  for (size_t level = nestedSplits.size(); level-- > 0;) {
    nestedSplits[level] = Int32s(kOp, inputs[level]);
    checkRaggedSplits(kOp, nestedSplits[level], length);
    length = std::ssize(nestedSplits[level]) - 1;
  }
  const Shape& indices = inputs.back().shape;
  const Int32s chosen(kOp, inputs.back());
  for (int64_t i = 0; i < std::ssize(chosen); ++i) {
    if (chosen[i] >= 0 && chosen[i] < length) continue;
    fail(kOp, "indices{} = {} is not in [0, {})", raggedIndexAt(i, indices), chosen[i], length);
  }

  Arrays outputs;
  const auto addSplits = [&](int64_t count, const auto& lengthOf) {
    outputs.emplace_back(Shape{count + 1}, splitsOfLengths(kOp, count, lengthOf));
    return outputs.back().host().data<int32_t>();
  };
  for (int axis = 1; axis < indices.rank(); ++axis) {
    addSplits(indices.elements(0, axis), [&](int64_t /*row*/) { return indices[axis]; });
  }

  std::vector<int32_t> rows(chosen.begin(), chosen.end());
  for (const Int32s& from : nestedSplits) {
    const int64_t count = std::ssize(rows);
    const int32_t* to =
        addSplits(count, [&](int64_t i) { return from[rows[i] + 1] - from[rows[i]]; });
    if (&from == &nestedSplits.back()) break;
    std::vector<int32_t> below(to[count]);
    for (int64_t i = 0; i < count; ++i) {
      std::iota(below.begin() + to[i], below.begin() + to[i + 1], from[rows[i]]);
    }
    rows = std::move(below);
  }

  const Int32s& from = nestedSplits.back();
  const auto* to = outputs.back().host().data<int32_t>();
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
int64_t lengthOfRange(T start, T limit, T delta) {
  constexpr std::string_view kOp = "raggedRange";
  if (delta == 0) fail(kOp, "Requires delta != 0");
  const double steps = ir::stepsOfRange(start, limit, delta);
  if (std::isnan(steps)) fail(kOp, "no range runs from {} to {} by {}", start, limit, delta);
  if (steps > kMaxInt32) fail(kOp, "Requires ((limit - start) / delta) <= {}", kMaxInt32);
  return static_cast<int64_t>(steps);
}

template <class T>
Arrays raggedRangeOf(int64_t rows, Inputs inputs) {
  using Wide = std::conditional_t<std::same_as<T, int64_t>, int64_t, double>;
  const auto reader = [](const Array& input) {
    return [data = input.host().data<T>(), step = input.shape.rank()](int64_t row) {
      return static_cast<Wide>(data[row * step]);
    };
  };
  const auto startOf = reader(inputs[0]);
  const auto limitOf = reader(inputs[1]);
  const auto deltaOf = reader(inputs[2]);
  const auto lengthOf = [&](int64_t row) {
    return lengthOfRange(startOf(row), limitOf(row), deltaOf(row));
  };
  const Array splits({rows + 1}, splitsOfLengths("raggedRange", rows, lengthOf));
  const auto* to = splits.host().data<int32_t>();

  HostBuffer values(kDTypeOf<T>, to[rows]);
  T* out = values.data<T>();
  parallelFor(rows, to[rows] / (rows + 1), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Wide start = startOf(row);
      const Wide delta = deltaOf(row);
      const int32_t length = to[row + 1] - to[row];
      T* range = out + to[row];
      for (int32_t i = 0; i < length; ++i)
        range[i] = static_cast<T>(ir::valueOfRange(start, delta, i));
    }
  });
  return {splits, Array({to[rows]}, std::move(values))};
}

Arrays raggedRange(const ir::Unplanned<ir::RaggedRange>& plan, Inputs inputs) {
  return withElementType<int32_t, int64_t, float, double>(inputs[0].dtype(), [&]<class T>(T) {
    return raggedRangeOf<T>(plan.results[0].shape[0] - 1, inputs);
  });
}

constexpr std::string_view kPadOp = ir::RaggedTensorToTensor::kSchema.function;

/// How the items of one level of a ragged tensor fall into the `rows` rows of the level above.
struct RowPartition {
  RowPartition(bool isSplits, const Array& input, int64_t rows)
      : numbers(kPadOp, input), holdsSplits(isSplits) {
    const int64_t count = std::ssize(numbers);
    if (holdsSplits) {
      checkRaggedSplits(kPadOp, numbers, kMaxInt32);
      if (numbers[0] != 0) fail(kPadOp, "ROW_SPLITS must start at 0, not {}", numbers[0]);
      if (count - 1 > rows)
        fail(kPadOp, "ROW_SPLITS has {} rows, but there are {}", count - 1, rows);
      items = numbers.back();
      for (int64_t i = 1; i < count; ++i) {
        longestRow = std::max<int64_t>(longestRow, numbers[i] - numbers[i - 1]);
      }
      return;
    }
    items = count;
    for (int64_t i = 0, previous = 0, length = 0; i < count; previous = numbers[i++]) {
      if (numbers[i] < previous || numbers[i] >= rows) {
        fail(kPadOp, "VALUE_ROWIDS must be sorted and within [0, {}), but element {} is {}", rows,
             i, numbers[i]);
      }
      length = numbers[i] == previous ? length + 1 : 1;
      longestRow = std::max(longestRow, length);
    }
  }

  /// The first item of a row. Rows past the last one are empty.
  int64_t startOf(int64_t row) const {
    if (holdsSplits) return row < std::ssize(numbers) ? numbers[row] : items;
    return std::ranges::lower_bound(numbers, row) - numbers.begin();
  }

  Int32s numbers;
  bool holdsSplits;
  int64_t items = 0;
  int64_t longestRow = 0;
};

/// `fitted`, with the lengths that are `given` on its first `freeAxes` axes.
Shape paddedShapeOf(const Array& given, const Shape& fitted, int freeAxes) {
  const Int32s lengths(kPadOp, given);
  if (given.shape.empty() && lengths[0] == -1) return fitted;
  const Shape asked = std::vector<int64_t>(lengths.begin(), lengths.end());
  bool fits = asked.rank() == fitted.rank();
  Shape shape = fitted;
  for (int axis = 0; fits && axis < shape.rank(); ++axis) {
    if (asked[axis] != -1) shape[axis] = asked[axis];
    fits = axis < freeAxes || shape[axis] == fitted[axis];
  }
  if (!fits)
    fail(kPadOp, "shape {} and a ragged tensor of bounds {} are incompatible", asked, fitted);
  return shape;
}

/// Writes the rows of a ragged tensor, cut or padded, so that each element is written once.
template <class T>
struct RaggedPadder {
  void write(int level, int64_t row, T* out) const {
    const RowPartition& partition = partitions[level];
    const int64_t start = partition.startOf(row);
    const int64_t count = std::min(partition.startOf(row + 1) - start, shape[level + 1]);
    const int64_t stride = strides[level + 1];
    if (&partition == &partitions.back()) {
      copyRow(values + start * stride, count * stride, out);
    } else {
      for (int64_t i = 0; i < count; ++i) write(level + 1, start + i, out + i * stride);
    }
    T* const end = out + strides[level];
    out += count * stride;
    if (period == 1) return std::fill(out, end, *padding);
    for (; out != end; out += period) copyRow(padding, period, out);
  }

  std::span<const RowPartition> partitions;
  Shape shape;
  Shape strides;
  const T* values;
  const T* padding;
  int64_t period;  ///< The number of elements in `padding`.
};

Arrays raggedTensorToTensor(const ir::RaggedTensorToTensor::Plan& dense, Inputs inputs) {
  const Inputs given = inputs.last(dense.holdsSplits.size());
  int64_t rows = inputs[3].shape.elements() - 1;
  if (&given[0] != &inputs[3]) {
    rows = Int32s(kPadOp, inputs[3])[0];
    if (rows < 0) fail(kPadOp, "FIRST_DIM_SIZE {} is negative", rows);
  }
  Shape fitted = dense.result.shape;
  fitted[0] = rows;
  std::vector<RowPartition> partitions;
  for (int i = 0; i < std::ssize(given); ++i) {
    fitted[i + 1] = partitions.emplace_back(dense.holdsSplits[i], given[i], rows).longestRow;
    rows = partitions.back().items;
  }
  const Shape& values = inputs[1].shape;
  if (values.empty() || values[0] < rows) {
    fail(kPadOp, "the partitions need {} values, but the values have shape {}", rows, values);
  }
  const Shape shape = paddedShapeOf(inputs[0], fitted, fitted.rank() - dense.item.rank());
  HostBuffer result(dense.result.dtype, checkedSize(kPadOp, shape));
  copyElements(inputs[1], result, [&]<class T>(const T* in, T* out) {
    BufferPtr padding = inputs[2].buffer;
    if (padding->size() > 1) {
      const ir::TensorType type{inputs[2].dtype(), inputs[2].shape};
      const auto item = std::make_shared<HostBuffer>(type.dtype, dense.item.elements());
      copyView(ir::BroadcastCopy{dense.item}.infer({&type, 1}), {&inputs[2], 1}, *item);
      padding = item;
    }
    const RaggedPadder<T> padder{partitions,
                                 shape,
                                 stridesOf(shape),
                                 in,
                                 static_cast<const T*>(padding->host()->bytes()),
                                 padding->size()};
    const int64_t stride = padder.strides[0];
    parallelFor(shape[0], stride, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) padder.write(0, row, out + row * stride);
    });
  });
  return {Array(shape, std::move(result))};
}

}  // namespace

void registerRaggedKernels() {
  addKernel<ir::RaggedGather, raggedGather>(kName);
  addKernel<ir::RaggedRange, raggedRange>(kName);
  addKernel<ir::RaggedTensorToTensor, raggedTensorToTensor>(kName);
}

}  // namespace weft::cpu

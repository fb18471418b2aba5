#include "ir/sparse/ragged.h"

#include <algorithm>
#include <cmath>

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

void checkRaggedSplits(std::string_view op, Int32Span splits, int64_t items) {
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

std::vector<std::string_view> partitionTypesIn(std::string_view list) {
  std::vector<std::string_view> types;
  for (size_t start = 0; start <= list.size(); start += types.back().size() + 1) {
    types.push_back(list.substr(start, list.find(',', start) - start));
  }
  return types;
}

/// `fitted`, with the lengths that are `given` on its first `freeAxes` axes.
Shape paddedShapeOf(const Array& given, const Shape& fitted, int freeAxes) {
  constexpr std::string_view kOp = RaggedTensorToTensor::kOp;
  const Int32Span lengths = expectInt32s(kOp, "shape", given, given.shape.empty() ? 0 : 1);
  if (given.shape.empty() && lengths[0] == -1) return fitted;
  const Shape asked = std::vector<int64_t>(lengths.begin(), lengths.end());
  bool fits = asked.rank() == fitted.rank();
  Shape shape = fitted;
  for (int axis = 0; fits && axis < shape.rank(); ++axis) {
    if (asked[axis] != -1) shape[axis] = asked[axis];
    fits = axis < freeAxes || shape[axis] == fitted[axis];
  }
  if (!fits) fail(kOp, "shape {} and a ragged tensor of bounds {} are incompatible", asked, fitted);
  return shape;
}

}  // namespace

Int32Span expectInt32s(std::string_view op, std::string_view argument, const Array& input,
                       int rank) {
  expectDType(op, argument, input.dtype(), DType::int32);
  expectRank(op, argument, input.shape, rank);
  return {input.host().data<int32_t>(), static_cast<size_t>(input.host().size())};
}

RaggedGather::RaggedGather(const Arrays& inputs, const Attrs& /*attrs*/) {
  if (inputs.size() < 3) {
    fail(kOp, "takes splits, values and indices, but was given {} inputs", inputs.size());
  }
  const size_t levels = inputs.size() - 2;
  const Shape& values = inputs[levels].shape;
  if (values.empty()) fail(kOp, "params.rank must be nonzero");
  nestedSplits.resize(levels);
  int64_t rows = values[0];
  for (size_t level = levels; level-- > 0;) {
    nestedSplits[level] = expectInt32s(kOp, "paramsNestedSplits", inputs[level], 1);
    checkRaggedSplits(kOp, nestedSplits[level], rows);
    rows = std::ssize(nestedSplits[level]) - 1;
  }

  const Shape& shape = inputs.back().shape;
  indices = expectInt32s(kOp, "indices", inputs.back(), shape.rank());
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] >= 0 && indices[i] < rows) continue;
    fail(kOp, "indices{} = {} is not in [0, {})", raggedIndexAt(i, shape), indices[i], rows);
  }
}

RaggedRange::RaggedRange(const Arrays& inputs, const Attrs& /*attrs*/) {
  const DType dtype = expectInputs(kOp, inputs, 3)[0].dtype();
  if (dtype != DType::float32 && dtype != DType::int32) {
    fail(kOp, "argument 'starts' must be float32 or int32, but is {}", dtype);
  }
  static constexpr std::array kArguments{"starts", "limits", "deltas"};
  bool hasVector = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i].shape;
    expectDType(kOp, kArguments[i], inputs[i].dtype(), dtype);
    if (shape.rank() > 1) fail(kOp, "{} must be a scalar or vector", kArguments[i]);
    if (shape.empty()) continue;
    if (hasVector && shape[0] != rows) {
      fail(kOp, "starts, limits, and deltas must have the same shape");
    }
    hasVector = true;
    rows = shape[0];
  }
}

int64_t RaggedRange::lengthOf(double start, double limit, double delta) {
  if (delta == 0) fail(kOp, "Requires delta != 0");
  const double steps = std::ceil((limit - start) / delta);
  if (std::isnan(steps)) fail(kOp, "no range runs from {} to {} by {}", start, limit, delta);
  if (steps > kMaxInt32) fail(kOp, "Requires ((limit - start) / delta) <= {}", kMaxInt32);
  return static_cast<int64_t>(std::max(steps, 0.0));
}

RowPartition::RowPartition(std::string_view type, const Array& input, int64_t rows)
    : holdsSplits(type == "ROW_SPLITS") {
  constexpr std::string_view kOp = RaggedTensorToTensor::kOp;
  if (!holdsSplits && type != "VALUE_ROWIDS") {
    fail(kOp, "a ragged axis takes ROW_SPLITS or VALUE_ROWIDS, not '{}'", type);
  }
  numbers = expectInt32s(kOp, type, input, 1);
  const int64_t count = std::ssize(numbers);
  if (holdsSplits) {
    checkRaggedSplits(kOp, numbers, kMaxInt32);
    if (numbers[0] != 0) fail(kOp, "ROW_SPLITS must start at 0, not {}", numbers[0]);
    if (count - 1 > rows) fail(kOp, "ROW_SPLITS has {} rows, but there are {}", count - 1, rows);
    items = numbers.back();
    for (int64_t i = 1; i < count; ++i) {
      longestRow = std::max<int64_t>(longestRow, numbers[i] - numbers[i - 1]);
    }
    return;
  }
  items = count;
  for (int64_t i = 0, previous = 0, length = 0; i < count; previous = numbers[i++]) {
    if (numbers[i] < previous || numbers[i] >= rows) {
      fail(kOp, "VALUE_ROWIDS must be sorted and within [0, {}), but element {} is {}", rows, i,
           numbers[i]);
    }
    length = numbers[i] == previous ? length + 1 : 1;
    longestRow = std::max(longestRow, length);
  }
}

int64_t RowPartition::startOf(int64_t row) const {
  if (holdsSplits) return row < std::ssize(numbers) ? numbers[row] : items;
  return std::ranges::lower_bound(numbers, row) - numbers.begin();
}

RaggedTensorToTensor::RaggedTensorToTensor(const Arrays& inputs, const Attrs& attrs) {
  const auto types = partitionTypesIn(attrs.text("rowPartitionTypes"));
  if (inputs.size() != types.size() + 3) {
    fail(kOp, "there are {} partitions for the types '{}'",
         std::max<int64_t>(std::ssize(inputs) - 3, 0), attrs.text("rowPartitionTypes"));
  }
  const auto given = std::span(inputs).subspan(3);
  const bool startsWithSize = types[0] == "FIRST_DIM_SIZE" && types.size() > 1;
  if (!startsWithSize && types[0] != "ROW_SPLITS") {
    fail(kOp,
         "the partition types must start with ROW_SPLITS, or FIRST_DIM_SIZE and another, but "
         "are '{}'",
         attrs.text("rowPartitionTypes"));
  }
  int64_t rows = given[0].shape.elements() - 1;
  if (startsWithSize) {
    rows = expectInt32s(kOp, types[0], given[0], given[0].shape == Shape{1} ? 1 : 0)[0];
    if (rows < 0) fail(kOp, "FIRST_DIM_SIZE {} is negative", rows);
  }

  Shape fitted{rows};
  for (size_t i = startsWithSize ? 1 : 0; i < types.size(); ++i) {
    const RowPartition& partition = partitions.emplace_back(types[i], given[i], rows);
    fitted.append(partition.longestRow);
    rows = partition.items;
  }
  const Shape& values = inputs[1].shape;
  if (values.empty() || values[0] < rows) {
    fail(kOp, "the partitions need {} values, but the values have shape {}", rows, values);
  }
  item = std::span(values.begin() + 1, values.end());
  expectDType(kOp, "defaultValue", inputs[2].dtype(), inputs[1].dtype());
  if (!broadcastsTo(inputs[2].shape, item)) {
    fail(kOp, "the default of shape {} doesn't broadcast to a value of shape {}", inputs[2].shape,
         item);
  }
  for (const int64_t length : item) fitted.append(length);
  shape = paddedShapeOf(inputs[0], fitted, fitted.rank() - item.rank());
  checkedSize(kOp, shape);
}

}  // namespace weft::ir

#include "ir/sparse/ragged.h"

#include "base/broadcast.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

std::vector<std::string_view> partitionTypesIn(std::string_view list) {
  std::vector<std::string_view> types;
  for (size_t start = 0; start <= list.size(); start += types.back().size() + 1) {
    types.push_back(list.substr(start, list.find(',', start) - start));
  }
  return types;
}

}  // namespace

void expectIndexList(std::string_view op, std::string_view argument, const TensorType& input,
                     int rank) {
  expectIndices(op, argument, input.dtype);
  expectRank(op, argument, input.shape, rank);
}

Unplanned<RaggedGather> RaggedGather::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  const Types nestedSplits = inputs.first(inputs.size() - 2);
  if (nestedSplits.empty()) fail(kOp, "takes splits, values and indices, but was given 2 inputs");
  TensorType values = inputs[nestedSplits.size()];
  if (values.shape.empty()) fail(kOp, "params.rank must be nonzero");
  for (const TensorType& splits : nestedSplits)
    expectIndexList(kOp, "paramsNestedSplits", splits, 1);
  const int rank = inputs.back().shape.rank();
  expectIndexList(kOp, "indices", inputs.back(), rank);
  ResultTypes results(nestedSplits.size() + rank - 1, {DType::int32, {kUnknownLength}});
  values.shape[0] = kUnknownLength;
  results.push_back(values);
  return {results, *this};
}

Unplanned<RaggedRange> RaggedRange::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  const DType dtype = inputs[0].dtype;
  if (!isFloating(dtype) && !isInteger(dtype)) {
    fail(kOp, "argument 'starts' must be floats or integers, but is {}", dtype);
  }
  static constexpr std::array kArguments{"starts", "limits", "deltas"};
  Shape rows;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i].shape;
    expectDType(kOp, kArguments[i], inputs[i].dtype, dtype);
    if (shape.rank() > 1) fail(kOp, "{} must be a scalar or vector", kArguments[i]);
    if (rows.empty()) rows = shape;
    if (!shape.empty() && shape != rows)
      fail(kOp, "starts, limits, and deltas must have the same shape");
  }
  return {{{DType::int32, {rows.elements() + 1}}, {dtype, {kUnknownLength}}}, *this};
}

RaggedTensorToTensor::Plan RaggedTensorToTensor::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  const auto types = partitionTypesIn(rowPartitionTypes);
  const Types given = inputs.subspan(3);
  if (given.size() != types.size()) {
    fail(kOp, "there are {} partitions for the types '{}'", given.size(), rowPartitionTypes);
  }
  const bool startsWithSize = types[0] == "FIRST_DIM_SIZE" && types.size() > 1;
  if (!startsWithSize && types[0] != "ROW_SPLITS") {
    fail(kOp,
         "the partition types must start with ROW_SPLITS, or FIRST_DIM_SIZE and another, but "
         "are '{}'",
         rowPartitionTypes);
  }
  if (startsWithSize) expectIndexList(kOp, types[0], given[0], given[0].shape == Shape{1} ? 1 : 0);
  const auto& [dtype, values] = inputs[1];
  Plan plan{{dtype, {kUnknownLength}}};
  for (size_t i = startsWithSize ? 1 : 0; i < types.size(); ++i) {
    if (types[i] != "ROW_SPLITS" && types[i] != "VALUE_ROWIDS") {
      fail(kOp, "a ragged axis takes ROW_SPLITS or VALUE_ROWIDS, not '{}'", types[i]);
    }
    expectIndexList(kOp, types[i], given[i], 1);
    plan.holdsSplits.push_back(types[i] == "ROW_SPLITS");
    plan.result.shape.append(kUnknownLength);
  }
  for (int axis = 1; axis < values.rank(); ++axis) {
    plan.item.append(values[axis]);
    plan.result.shape.append(values[axis]);
  }
  expectDType(kOp, "defaultValue", inputs[2].dtype, dtype);
  if (!broadcastsTo(inputs[2].shape, plan.item)) {
    fail(kOp, "the default of shape {} doesn't broadcast to a value of shape {}", inputs[2].shape,
         plan.item);
  }
  expectIndexList(kOp, "shape", inputs[0], inputs[0].shape.empty() ? 0 : 1);
  return plan;
}

}  // namespace weft::ir

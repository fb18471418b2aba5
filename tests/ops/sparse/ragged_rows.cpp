#include <fmt/format.h>

#include "ops/sparse/ragged_samples.h"

namespace weft::test {
namespace {

Tensors randomNestedSplits(int64_t rows, int levels, int64_t longest = 3) {
  Tensors splits{randomSplits(rows, longest)};
  while (std::ssize(splits) < levels) splits.push_back(randomSplits(itemsIn(splits.back()), 3));
  return splits;
}

/// Values of shape `item` for each item of the last splits.
Tensor raggedValuesFor(const Tensors& splits, const Shape& item, DType dtype) {
  Shape shape{itemsIn(splits.back())};
  for (const int64_t length : item) shape.append(length);
  return dtype == DType::string ? randomTexts(shape, 30) : dice().array(shape, dtype).toTensor();
}

Call raggedGatherCall(const Tensors& splits, const Shape& item, const Shape& indices,
                      DType dtype = DType::float32) {
  Tensors inputs{raggedValuesFor(splits, item, dtype), integers(indices, 0, splits[0].size() - 2)};
  inputs.insert(inputs.end(), splits.begin(), splits.end());
  const auto run = [](const Tensors& x) -> Outputs {
    auto [outputs, values] = raggedGather(Tensors(x.begin() + 2, x.end()), x[0], x[1]);
    outputs.push_back(values);
    return outputs;
  };
  // tfjs's kernel takes strings, but its op doesn't.
  return {inputs, run,
          "tf.engine().runKernel('RaggedGather', "
          "{paramsNestedSplits: x.slice(2), paramsDenseValues: x[0], indices: x[1]}, {})"};
}

OpRow raggedGatherRow() {
  const auto calls = [] {
    Calls all{
        raggedGatherCall({ints({1, 3, 3, 6})}, {0}, {4}),
        raggedGatherCall({ints({1, 3, 3, 6})}, {2}, {4}),
        raggedGatherCall(randomNestedSplits(5, 2), {2}, {6}, DType::string),
        raggedGatherCall(randomNestedSplits(5, 1), {}, {6}, DType::boolean),
        valuesOnly(raggedGatherCall(randomNestedSplits(50, 2, 6), {4}, {2000})),
    };
    for (const Shape& indices : {Shape{}, Shape{0}, Shape{5}, Shape{2, 0}, Shape{2, 3, 2}}) {
      for (int levels = 1; levels <= 3; ++levels) {
        const Shape item = Index(dice().between(0, 2), 2);
        all.push_back(raggedGatherCall(randomNestedSplits(4, levels), item, indices));
      }
    }
    return all;
  };
  return {
      .name = "raggedGather",
      .calls = calls,
      .refusals = {
          WEFT_REFUSAL(raggedGather({ints({0, 2})}, {1, 2}, ints({{0, 0}, {1, 0}})), "raggedGather",
                       "indices[1,0] = 1", "[0, 1)"),
          WEFT_REFUSAL(raggedGather({ints({0, 3})}, {1, 2}, ints(0)), "past values"),
          WEFT_REFUSAL(raggedGather({ints({0, 2}), ints({0, 2})}, {1, 2}, ints(0)), "past values"),
          WEFT_REFUSAL(raggedGather({ints({0, 2, 1})}, {1, 2}, ints(0)), "sorted"),
          WEFT_REFUSAL(raggedGather({}, {1, 2}, ints(0)), "splits"),
          WEFT_REFUSAL(raggedGather({ints({0, 2e9})}, zeros({2000000000, 0}), ints({0, 0})),
                       "4000000000", "2^31"),
      }};
}

Call raggedRangeCall(const Tensor& starts, const Tensor& limits, const Tensor& deltas) {
  const auto run = [](const Tensors& x) -> Outputs {
    const auto y = raggedRange(x[0], x[1], x[2]);
    return {y.rtNestedSplits, y.rtDenseValues};
  };
  return {{starts, limits, deltas}, run, "tf.raggedRange(...x)"};
}

OpRow raggedRangeRow() {
  const auto calls = [] {
    Calls all{
        raggedRangeCall(floats({0}), 1, 1),
        raggedRangeCall({0, 1, 5}, {-kInf, 1, 6}, {1, -1, kInf}),
        raggedRangeCall(ints({-2147483648, 2147483647}), ints({2147483647, -2147483648}),
                        ints({2147483647, -2147483648})),
        raggedRangeCall(ints(16777215), ints(16777220), ints(1)),
        raggedRangeCall(floats({300}), 15, 0.1),
    };
    for (int vectors = 0; vectors < 8; ++vectors) {
      const auto shape = [&](int bit) { return (vectors & bit) != 0 ? Shape{6} : Shape{}; };
      all.push_back(raggedRangeCall(floats(shape(1), {-5, 5}), floats(shape(2), {-5, 5}),
                                    floats(shape(4), {0.2, 2}) * (dice().oneIn(2) ? 1 : -1)));
      all.push_back(raggedRangeCall(integers(shape(1), -9, 9), integers(shape(2), -9, 9),
                                    integers(shape(4), -2, 1) * ints(2) + ints(1)));
    }
    return all;
  };
  return {.name = "raggedRange",
          .calls = calls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(raggedRange(0, 1, 0), "raggedRange", "delta != 0"),
              WEFT_REFUSAL(raggedRange(0, kNaN), "from 0 to nan"),
              WEFT_REFUSAL(raggedRange(0, kInf), "2147483647"),
              WEFT_REFUSAL(raggedRange(0, {2e9, 2e9}), "4000000000"),
              WEFT_REFUSAL(raggedRange({0}, {1, 2}), "same shape"),
              WEFT_REFUSAL(raggedRange(0, zeros({1, 1})), "limits"),
              WEFT_REFUSAL(raggedRange(false, true), "'starts'", "bool"),
          }};
}

/// Each level is given by its splits or by its row ids, at random.
Call raggedToTensorCall(const Shape& outer, const Tensors& splits, const Shape& item = {},
                        DType dtype = DType::float32) {
  Shape shape = outer;
  for (const int64_t length : item) shape.append(dice().oneIn(2) ? -1 : length);
  Tensors inputs{tensor(outer), raggedValuesFor(splits, item, dtype),
                 dice().array(dice().within(item), dtype).toTensor()};
  std::vector<std::string> types;
  std::string listed;
  const auto add = [&](const char* type, const Tensor& partition) {
    types.emplace_back(type);
    listed += fmt::format("'{}', ", type);
    inputs.push_back(partition);
  };
  for (const Tensor& level : splits) {
    if (dice().oneIn(2)) {
      add("ROW_SPLITS", level);
      continue;
    }
    if (types.empty()) add("FIRST_DIM_SIZE", ints(level.size() - 1));
    add("VALUE_ROWIDS", rowIdsOf(level));
  }
  const auto padded = [&](const char* valuesAndDefault) {
    return fmt::format("tf.raggedTensorToTensor(x[0], {}, x.slice(3), [{}])", valuesAndDefault,
                       listed);
  };
  // tfjs gets the shape and the padding wrong for values that aren't scalars, so it pads their
  // numbers.
  const std::string byNumbers = fmt::format(
      "tf.gather(tf.concat([x[1], tf.expandDims(tf.add(x[2], tf.zeros({})))]), {})", toString(item),
      padded("tf.range(0, x[1].shape[0], 1, 'int32'), tf.fill([], x[1].shape[0], 'int32')"));
  return {
      inputs,
      WEFT_CALL(raggedTensorToTensor(shape, x[1], x[2], Tensors(x.begin() + 3, x.end()), types)),
      item.empty() ? padded("x[1], x[2]") : byNumbers};
}

Calls raggedToTensorCalls() {
  Calls all{
      raggedToTensorCall({3, 0}, randomNestedSplits(3, 1)),
      raggedToTensorCall({2, 2}, randomNestedSplits(0, 1)),
      raggedToTensorCall({-1, -1}, randomNestedSplits(5, 1), {}, DType::int32),
      raggedToTensorCall({-1, -1}, randomNestedSplits(5, 1), {}, DType::boolean),
      valuesOnly(raggedToTensorCall({-1, 20, -1}, randomNestedSplits(600, 2, 25))),
      // tfjs takes neither strings nor an unknown rank.
      {{tensor({"a", "b", "c", "none"}), ints({0, 1, 3}), ints({{0, 3}, {1, 2}})},
       WEFT_CALL(raggedTensorToTensor({}, x[0], scalar("none"), {x[1]}, {"ROW_SPLITS"})),
       "tf.engine().runKernel('GatherV2', {x: x[0], indices: x[2]}, {axis: 0, batchDims: 0})"},
  };
  for (const Shape& item : {Shape{}, Shape{2}, Shape{2, 3}}) {
    for (int round = 0; round < 9; ++round) {
      Index outer(2 + round % 3);
      for (int64_t& length : outer) length = dice().oneIn(3) ? -1 : dice().between(1, 4);
      all.push_back(raggedToTensorCall(outer, randomNestedSplits(3, 1 + round % 3), item));
    }
  }
  return all;
}

Tensor padThreeValues(const Shape& shape, const Tensors& partitions,
                      const std::vector<std::string>& types, const Tensor& fallback = 0) {
  return raggedTensorToTensor(shape, ones({3, 2}), fallback, partitions, types);
}

OpRow raggedToTensorRow() {
  return {
      .name = "raggedTensorToTensor",
      .calls = raggedToTensorCalls,
      .refusals = {
          WEFT_REFUSAL(padThreeValues({1, 3}, {ints({0, 3})}, {"ROW_SPLITS"}),
                       "raggedTensorToTensor", "[1,3]", "[1,3,2]"),
          WEFT_REFUSAL(padThreeValues({1, 3, 4}, {ints({0, 3})}, {"ROW_SPLITS"}), "[1,3,4]"),
          WEFT_REFUSAL(padThreeValues({1, -2, 2}, {ints({0, 3})}, {"ROW_SPLITS"}), "[1,-2,2]"),
          WEFT_REFUSAL(padThreeValues({}, {ints({0, 3})}, {"ROW_SPLITS"}, {1, 2, 3}), "[3]", "[2]"),
          WEFT_REFUSAL(padThreeValues({}, {ints({0, 4})}, {"ROW_SPLITS"}), "4 values", "[3,2]"),
          WEFT_REFUSAL(padThreeValues({}, {ints({1, 3})}, {"ROW_SPLITS"}), "start at 0"),
          WEFT_REFUSAL(padThreeValues({}, {ints({3})}, {"ROW_LENGTHS"}), "ROW_LENGTHS"),
          WEFT_REFUSAL(padThreeValues({}, {}, {"ROW_SPLITS"}), "0 partitions"),
          WEFT_REFUSAL(
              padThreeValues({}, {ints(2), ints({0, 1, 0})}, {"FIRST_DIM_SIZE", "VALUE_ROWIDS"}),
              "sorted", "element 2 is 0"),
          WEFT_REFUSAL(
              padThreeValues({}, {ints(2), ints({0, 1, 2})}, {"FIRST_DIM_SIZE", "VALUE_ROWIDS"}),
              "[0, 2)", "element 2 is 2"),
          WEFT_REFUSAL(
              padThreeValues({}, {ints(1), ints({0, 1, 3})}, {"FIRST_DIM_SIZE", "ROW_SPLITS"}),
              "has 2 rows"),
      }};
}

std::vector<OpRow> raggedRows() {
  return {raggedGatherRow(), raggedRangeRow(), raggedToTensorRow()};
}

const OpRows kRaggedRows(raggedRows);

}  // namespace
}  // namespace weft::test

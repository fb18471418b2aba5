#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

Tensors valuesThenIndices(const ValuesAndIndices& result) {
  return {result.values, result.indices};
}

Calls topkCalls() {
  const auto ranking = [](const Tensor& input, int64_t k) {
    return Call{{input},
                WEFT_CALL(valuesThenIndices(topk(x[0], k))),
                fmt::format("tf.topk(x[0], {})", k),
                input.size() < 50};
  };
  Calls calls{{{floats({5})}, WEFT_CALL(valuesThenIndices(topk(x[0]))), "tf.topk(x[0])"},
              {{floats({2, 9})},
               WEFT_CALL(topk(topk(x[0], 4, false).values, 4).values),
               "tf.topk(x[0], 4).values"},
              {{floats({2, 90})},
               WEFT_CALL(topk(topk(x[0], 20, false).values, 20).values),
               "tf.topk(x[0], 20).values",
               false},
              ranking(range(0, 200), 20),
              ranking(floats({2, 3, 5}), 2),
              ranking(floats({2, 4}), 4),
              ranking(floats({2, 4}), 0),
              ranking(floats({0, 4}), 2),
              ranking(bools({3, 70}), 40),
              ranking(range(0, 200), 3),
              ranking(floats({20, 1000}), 5),
              ranking(fill({100}, -2147483648, DType::int32), 2)};
  for (const int64_t length : {31, 32, 33, 64, 150}) {
    for (const int64_t k : {dice().between(1, 15), int64_t{16}, int64_t{17}, length}) {
      calls.push_back(ranking(integers({2, length}, -20, 20), k));
    }
  }
  return calls;
}

Calls inTopKCalls() {
  Calls calls;
  for (const int64_t k : {1, 3, 6}) {
    for (const Tensor& predictions : {floats({3, 5, 6}), integers({3, 5, 6}, 0, 2)}) {
      calls.push_back({{predictions, integers({3, 5}, -1, 6)},
                       WEFT_CALL(inTopK(x[0], x[1], k)),
                       fmt::format("tf.inTopKAsync(x[0], x[1], {})", k)});
    }
  }
  return calls;
}

/// Ascending rows of whole numbers, with ties.
Tensor ascendingRows(const Shape& shape, DType dtype) {
  double last = 0;
  const auto next = [&](const Index& at) {
    return last = (at.back() == 0 ? -3 : last) + static_cast<double>(dice().between(0, 2));
  };
  return tabulate(shape, dtype, next).toTensor();
}

/// tfjs gives a matrix whatever the values' shape.
Calls searchCalls(const std::function<Outputs(const Tensors&)>& run, std::string_view call) {
  const std::string tfjs = fmt::format("tf.reshape(tf.{}, x[1].shape)", call);
  Calls calls{{{ascendingRows({7}, DType::float32), floats({5})}, run, tfjs},
              {{ascendingRows({2, 2, 6}, DType::int32), floats({2, 2, 3})}, run, tfjs},
              {{ascendingRows({3, 300}, DType::float32), integers({3, 400}, -5, 320)}, run, tfjs}};
  for (const int64_t length : {1, 2, 3, 15, 16, 17}) {
    calls.push_back(
        {{ascendingRows({2, length}, DType::int32), integers({2, length}, -4, length)}, run, tfjs});
  }
  return calls;
}

Calls searchSortedCalls() {
  Calls calls = searchCalls(WEFT_CALL(searchSorted(x[0], x[1])), "searchSorted(x[0], x[1])");
  std::ranges::move(searchCalls(WEFT_CALL(searchSorted(x[0], x[1], "right")),
                                "searchSorted(x[0], x[1], 'right')"),
                    std::back_inserter(calls));
  return calls;
}

Calls uniqueCalls() {
  const auto distinct = [](const Tensor& input, int axis, bool isSmooth = false) {
    return Call{{input},
                WEFT_CALL(valuesThenIndices(unique(x[0], axis))),
                fmt::format("tf.unique(x[0], {})", axis),
                isSmooth};
  };
  return {distinct(floats({3, 2}), 0, true),
          distinct(floats({2, 4}), 1, true),
          distinct(tensor({kNaN, 0, -0.0, kInf, -kNaN, 1, kInf}), 0),
          distinct(integers({40, 3}, 0, 1), 0),
          distinct(integers({2, 40, 2}, 0, 1).cast(DType::float32), 1),
          distinct(bools({3, 20}), -1),
          distinct(tensor({{"a", "b,c"}, {"a,b", "c"}, {"a", "b,c"}, {"", ""}}), 0),
          distinct(floats({0}), 0),
          distinct(floats({3, 0}), 0),
          distinct(integers({17000}, -1500, 1500), 0)};
}

Calls setdiff1dCalls() {
  Calls calls;
  for (const Tensors& pair :
       {Tensors{integers({30}, 0, 9), integers({6}, 0, 9)}, Tensors{floats({4}), floats({3})},
        Tensors{floats({3}), floats({0})}, Tensors{floats({0}), floats({2})},
        Tensors{tensor({kNaN, 1, -0.0, 2, 1}), tensor({0, kNaN, 2})}}) {
    calls.push_back({pair, WEFT_CALL(valuesThenIndices(setdiff1d(x[0], x[1]))),
                     "tf.setdiff1dAsync(x[0], x[1])", pair[0].size() < 5});
  }
  return calls;
}

Calls bincountCalls() {
  const auto counting = [](const Tensor& numbers, const Tensor& weights, int64_t size) {
    return Call{{numbers, weights},
                WEFT_CALL(bincount(x[0], x[1], size)),
                fmt::format("tf.bincount(x[0], x[1], {})", size)};
  };
  return {counting(integers({20}, 0, 6), floats({20}), 5),
          counting(integers({4, 5}, 0, 3), floats({20}), 6),
          counting(integers({20}, 0, 6), integers({20}, -9, 9), 5),
          counting(integers({20}, 0, 6), integers({0}, 0, 0), 5),
          counting(integers({0}, 0, 0), floats({0}), 3),
          counting(integers({3}, 0, 3), floats({3}), 0),
          {{integers({20}, 0, 6)}, WEFT_CALL(bincount(x[0], {}, 5)), "tf.bincount(x[0], [], 5)"}};
}

Calls denseBincountCalls() {
  const auto counting = [](const Tensor& numbers, const Tensor& weights, int64_t size,
                           bool binary) {
    return Call{{numbers, weights},
                WEFT_CALL(denseBincount(x[0], x[1], size, binary)),
                fmt::format("tf.denseBincount(x[0], x[1], {}, {})", size, binary),
                numbers.size() < 100};
  };
  return {counting(integers({9}, 0, 6), floats({9}), 5, false),
          counting(integers({3, 9}, 0, 6), floats({3, 9}), 5, false),
          counting(integers({3, 9}, 0, 6), floats({3, 9}), 5, true),
          counting(integers({3, 9}, 0, 6), integers({0}, 0, 0), 8, false),
          counting(integers({2, 0}, 0, 0), floats({0}), 3, false),
          counting(integers({40, 300}, 0, 220), floats({0}), 200, false),
          // tfjs ignores binaryOutput for a vector.
          {{integers({9}, 0, 6)},
           WEFT_CALL(denseBincount(x[0], {}, 5, true)),
           "tf.squeeze(tf.denseBincount(tf.expandDims(x[0]), [], 5, true))"}};
}

Calls confusionMatrixCalls() {
  Calls calls;
  for (const Tensors& pair : {Tensors{integers({60}, -1, 4), integers({60}, -1, 4)},
                              Tensors{floats({20}, {0, 4}), bools({20})},
                              Tensors{ints({1073741824, 1}), ints({1, 2147483647})}}) {
    calls.push_back({pair, WEFT_CALL(math::confusionMatrix(x[0], x[1], 4)),
                     "tf.math.confusionMatrix(x[0], x[1], 4)"});
  }
  return calls;
}

std::vector<OpRow> searchRows() {
  return {
      {.name = "topk",
       .calls = topkCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(topk({1, 2}, 3), "topk: k 3", "[2]"),
                    WEFT_REFUSAL(topk({1, 2}, -1), "topk: k -1"),
                    WEFT_REFUSAL(topk(1), "topk", "'x'", "scalar"),
                    WEFT_REFUSAL(topk(tensor({"a"})), "topk", "'x'", "string")}},
      {.name = "inTopKAsync",
       .calls = inTopKCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(inTopK(ones({1, 2}), ints({0}), 0), "inTopK: k 0", "[1,2]"),
                    WEFT_REFUSAL(inTopK(ones({1, 2}), ints({0, 0})), "inTopK", "'targets'", "[2]"),
                    WEFT_REFUSAL(inTopK(ones({1, 2}), zeros({1})), "inTopK", "'targets'",
                                 "float32"),
                    WEFT_REFUSAL(inTopK(1, ints(0)), "inTopK", "'predictions'", "[]")}},
      {.name = "searchSorted",
       .calls = searchSortedCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(searchSorted({1}, {1}, "up"), "searchSorted: side 'up'"),
                    WEFT_REFUSAL(searchSorted(ones({2, 3}), ones({3, 3})), "[2,3] and [3,3]"),
                    WEFT_REFUSAL(searchSorted({1}, tensor({"a"})), "'values'", "string")}},
      {.name = "lowerBound",
       .calls =
           [] { return searchCalls(WEFT_CALL(lowerBound(x[0], x[1])), "lowerBound(x[0], x[1])"); },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(lowerBound(1, {1}), "'sortedSequence'", "scalar")}},
      {.name = "upperBound",
       .calls =
           [] { return searchCalls(WEFT_CALL(upperBound(x[0], x[1])), "upperBound(x[0], x[1])"); },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(upperBound(ones({2, 3}), {1, 2}), "[2,3] and [2]")}},
      {.name = "unique",
       .calls = uniqueCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(unique({1, 2}, 1), "unique: axis 1"),
                    WEFT_REFUSAL(unique(complex({1}, {2})), "unique", "'x'", "complex64")}},
      {.name = "setdiff1dAsync",
       .calls = setdiff1dCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(setdiff1d({1}, ints({1})), "setdiff1d", "'y'", "int32"),
                    WEFT_REFUSAL(setdiff1d(ones({1, 1}), {1}), "setdiff1d", "'x'", "[1,1]")}},
      {.name = "bincount",
       .calls = bincountCalls,
       .refusals = {WEFT_REFUSAL(bincount(ints({1, -2}), {}, 3), "bincount", "'x'", "-2"),
                    WEFT_REFUSAL(bincount(ones({1}), {}, 3), "bincount", "'x'", "float32"),
                    WEFT_REFUSAL(bincount(ints({1}), {1, 2}, 3), "bincount", "[2]", "[1]"),
                    WEFT_REFUSAL(bincount(ints({1}), {}, -1), "bincount: size -1")}},
      {.name = "denseBincount",
       .calls = denseBincountCalls,
       .refusals = {WEFT_REFUSAL(denseBincount(ints(1), {}, 3), "denseBincount", "rank 1 or 2"),
                    WEFT_REFUSAL(denseBincount(ints({{-1}}), {}, 3), "denseBincount", "-1")}},
      {.name = "math.confusionMatrix",
       .calls = confusionMatrixCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(math::confusionMatrix({0}, {0}, 0),
                                 "confusionMatrix: numClasses 0"),
                    WEFT_REFUSAL(math::confusionMatrix({0}, {0, 1}, 2), "'predictions'", "[2]"),
                    WEFT_REFUSAL(math::confusionMatrix(0, 0, 2), "'labels'", "rank 1")}},
  };
}

const OpRows kSearchRows(searchRows);

}  // namespace
}  // namespace weft::test

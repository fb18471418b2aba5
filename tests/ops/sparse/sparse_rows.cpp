#include <fmt/format.h>

#include "ops/sparse/ragged_samples.h"

namespace weft::test {
namespace {

/// Indices into a dense tensor of this shape, in no order.
Tensor sparseIndicesInto(const Shape& dense, int64_t count) {
  Index indices;
  for (int64_t i = 0; i < count; ++i) {
    for (const int64_t length : dense) indices.push_back(dice().between(0, length - 1));
  }
  return tensor(indices, Shape{count, dense.rank()});
}

Call fillEmptyRowsCall(const Shape& dense, const Tensor& values, const Tensor& fallback) {
  const auto run = [](const Tensors& x) -> Outputs {
    const auto y = sparse::sparseFillEmptyRows(x[0], x[1], x[2], x[3]);
    return {y.outputIndices, y.outputValues, y.emptyRowIndicator, y.reverseIndexMap};
  };
  return {{sparseIndicesInto(dense, values.size()), values, tensor(dense), fallback},
          run,
          // tfjs's kernel takes strings, but its op doesn't.
          "tf.engine().runKernel('SparseFillEmptyRows', "
          "{indices: x[0], values: x[1], denseShape: x[2], defaultValue: x[3]})"};
}

OpRow fillEmptyRowsRow() {
  using sparse::sparseFillEmptyRows;
  const auto calls = [] {
    Calls all{
        fillEmptyRowsCall({3, 2}, floats({0}), floats({})),
        fillEmptyRowsCall({0, 2}, floats({0}), floats({})),
        fillEmptyRowsCall({1, 9}, floats({4}), floats({})),
        fillEmptyRowsCall({6, 2}, integers({5}, -9, 9), ints(7)),
        fillEmptyRowsCall({6, 2}, bools({5}), true),
        fillEmptyRowsCall({6, 2}, randomTexts({5}, 30), scalar("none")),
        valuesOnly(fillEmptyRowsCall({9000, 50}, floats({12000}), floats({}))),
    };
    for (int rank = 1; rank <= 6; ++rank) {
      all.push_back(fillEmptyRowsCall(Index(rank, 5), floats({rank + 1}), floats({})));
    }
    return all;
  };
  return {
      .name = "sparse.sparseFillEmptyRows",
      .calls = calls,
      .refusals = {
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{5, 0}}), {1}, ints({5, 5}), 0),
                       "sparseFillEmptyRows", "5 >= 5"),
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{-1, 0}}), {1}, ints({5, 5}), 0), "-1 < 0"),
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{0, 0}}), {1}, ints({0, 5}), 0), "[0] = 0"),
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{0, 0}}), {1, 2}, ints({5, 5}), 0), "'values'"),
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{0, 0}}), {1}, ints({5}), 0), "'denseShape'"),
          WEFT_REFUSAL(sparseFillEmptyRows(ints({{0, 0}}), {"a"}, ints({5, 5}), 0),
                       "'defaultValue'", "string"),
      }};
}

Call sparseReshapeCall(const Shape& from, const Shape& to, int64_t count) {
  const auto run = [=](const Tensors& x) -> Outputs {
    const auto y = sparse::sparseReshape(x[0], x[1], to);
    return {y.outputIndices, y.outputShape};
  };
  return {{sparseIndicesInto(from, count), tensor(from), tensor(to)},
          run,
          "tf.sparse.sparseReshape(...x)"};
}

OpRow sparseReshapeRow() {
  using sparse::sparseReshape;
  const auto calls = [] {
    return Calls{
        sparseReshapeCall({5, 6}, {1, 5, 2, 3}, 7),
        sparseReshapeCall({2, 3, 4}, {-1}, 7),
        sparseReshapeCall({24}, {2, -1, 3}, 7),
        sparseReshapeCall({1, 1}, {}, 1),
        sparseReshapeCall({}, {1, -1}, 1),
        sparseReshapeCall({0, 3}, {-1, 5}, 0),
        sparseReshapeCall({2000000000, 3000000}, {-1, 2, 1500000000}, 7),
        sparseReshapeCall({30, 40, 50}, {-1, 75}, 9000),
    };
  };
  return {.name = "sparse.sparseReshape",
          .calls = calls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({2, 3}), {4}), "sparseReshape",
                           "[2,3]", "[4]"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({2, 3}), {-1, 4}), "multiple of 4"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({2, 3}), {-1, -1}), "[-1,-1]"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({2, 3}), {-1, 0}), "[-1,0]"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({2, 3}), {-2, -3}), "not -2"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 3}}), ints({2, 3}), {6}), "index 3", "[2,3]"),
              WEFT_REFUSAL(sparseReshape(ints({{0}}), ints({2, 3}), {6}), "[1,2]", "[1,1]"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0}}), ints({65536, 65536}), {-1}), "4294967296"),
              WEFT_REFUSAL(sparseReshape(ints({{0, 0, 0}}), ints({1e9, 1e9, 1e9}), {-1}), "2^63"),
          }};
}

template <auto kOp>
OpRow sparseSegmentRow(const std::string& name) {
  const auto call = [=](const Tensor& data, int64_t segments, int64_t longest) {
    const Tensor ids = rowIdsOf(randomSplits(segments, longest));
    return Call{{data, integers(ids.shape(), 0, data.shape()[0] - 1), ids},
                WEFT_CALL(kOp(x[0], x[1], x[2])),
                fmt::format("tf.sparse.{}(...x)", name)};
  };
  const auto calls = [=] {
    return Calls{
        call(floats({5}), 8, 3),
        call(floats({4, 3}), 8, 3),
        call(floats({3, 2, 3}), 5, 4),
        call(floats({3, 2}), 0, 0),
        call(floats({3, 0}), 5, 2),
        call(integers({6}, -99, 99), 8, 4),
        call(integers({6, 5}, -99, 99), 8, 4),
        valuesOnly(call(floats({3, 255}), 3, 3)),
        valuesOnly(call(floats({3, 256}), 3, 3)),
        valuesOnly(call(floats({3, 257}), 3, 3)),
        valuesOnly(call(floats({7, 600}), 12, 20)),
        valuesOnly(call(floats({50}), 4000, 10)),
    };
  };
  return {.name = "sparse." + name,
          .calls = calls,
          .refusals = {
              {[] {
                 kOp({1, 2}, ints({2}), ints({0}));
               },
               {name, "== 2", "[0, 2)"}},
              WEFT_REFUSAL(kOp({1, 2}, ints({0}), ints({-1})), ">= 0"),
              WEFT_REFUSAL(kOp({1, 2}, ints({0, 0}), ints({1, 0})), "Segment id 1"),
              WEFT_REFUSAL(kOp({1, 2}, ints({0, 0, 0}), ints({1, 0, 1})), "not increasing"),
              WEFT_REFUSAL(kOp({1, 2}, ints({0, 0}), ints({0})), "'segmentIds'", "[2]", "[1]"),
              WEFT_REFUSAL(kOp({true}, ints({0}), ints({0})), "'data'", "bool"),
              WEFT_REFUSAL(kOp(1, ints({0}), ints({0})), "'data'", "scalar"),
          }};
}

std::vector<OpRow> sparseRows() {
  return {fillEmptyRowsRow(), sparseReshapeRow(),
          sparseSegmentRow<sparse::sparseSegmentSum>("sparseSegmentSum"),
          sparseSegmentRow<sparse::sparseSegmentMean>("sparseSegmentMean")};
}

const OpRows kSparseRows(sparseRows);

}  // namespace
}  // namespace weft::test

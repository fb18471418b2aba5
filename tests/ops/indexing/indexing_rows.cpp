#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

/// Random indices [...batch, depth] into a table.
Tensor coordinatesIn(const Shape& table, Shape batch, int depth) {
  batch.append(depth);
  const auto draw = [&](const Index& at) {
    return static_cast<double>(dice().between(0, table[static_cast<int>(at.back())] - 1));
  };
  return tabulate(batch, DType::int32, draw).toTensor();
}

struct IndexedTable {
  Shape table;
  Shape batch;
  int depth;

  Tensor indices() const { return coordinatesIn(table, batch, depth); }
  Tensor updates() const {
    Shape shape = batch;
    for (int axis = depth; axis < table.rank(); ++axis) shape.append(table[axis]);
    return floats(shape);
  }
  bool isSmall() const { return table.elements() < 500; }
};

const std::vector<IndexedTable> kIndexedTables{
    {{5}, {7}, 1},       {{3, 4}, {5}, 1},  {{3, 4}, {2, 9}, 2}, {{2, 3, 4}, {2, 1, 3}, 2},
    {{2, 3, 2}, {4}, 3}, {{4, 33}, {6}, 1}, {{3, 2}, {0}, 1},    {{150, 130}, {9000}, 2}};

Calls gatherNdCalls() {
  const auto gathering = [](const Tensor& table, const Tensor& indices, bool isSmooth = true) {
    return Call{
        {table, indices}, WEFT_CALL(gatherND(x[0], x[1])), "tf.gatherND(x[0], x[1])", isSmooth};
  };
  Calls calls{gathering(floats({3, 4}), ints({2, 1})),
              gathering(floats({2, 3}), integers({2, 0}, 0, 0)),
              gathering(bools({3, 2}), ints({{2}, {0}})),
              gathering(tensor({{"a", "b"}, {"", "é"}}), ints({{1, 1}, {0, 1}}))};
  for (const IndexedTable& each : kIndexedTables) {
    calls.push_back(gathering(floats(each.table), each.indices(), each.isSmall()));
  }
  return calls;
}

Calls scatterNdCalls() {
  const auto scattering = [](const Tensor& indices, const Tensor& updates, const Shape& shape,
                             bool isSmooth = true) {
    return Call{{indices, updates},
                WEFT_CALL(scatterND(x[0], x[1], shape)),
                fmt::format("tf.scatterND(x[0], x[1], {})", toString(shape)),
                isSmooth};
  };
  Calls calls{scattering(ints({3, 0, 3}), floats({3, 2}), {4, 2}),
              scattering(ints({1, 1}), ints({2147483645, 2}), {2}),
              scattering(ints({2, 0}), bools({2, 4}), {3, 4}),
              {{ints({2, 0, 2}), floats({3, 2}), floats({3, 2})},
               WEFT_CALL(scatterND(x[0], complex(x[1], x[2]), {3, 2})),
               "[1, 2].map((i) => tf.scatterND(x[0], x[i], [3, 2]))"}};
  for (const IndexedTable& each : kIndexedTables) {
    calls.push_back(scattering(each.indices(), each.updates(), each.table, each.isSmall()));
  }
  return calls;
}

Calls tensorScatterUpdateCalls() {
  const auto updating = [](const Tensors& inputs, bool isSmooth = true) {
    return Call{inputs, WEFT_CALL(tensorScatterUpdate(x[0], x[1], x[2])),
                "tf.tensorScatterUpdate(x[0], x[1], x[2])", isSmooth};
  };
  Calls calls{updating({floats({4, 2}), ints({3, 0, 3}), floats({3, 2})}),
              updating({integers({2, 3}, -9, 9), ints({{1, 2}}), ints({16777217})}),
              updating({bools({3, 4}), ints({2, 0}), bools({2, 4})})};
  for (const IndexedTable& each : kIndexedTables) {
    calls.push_back(updating({floats(each.table), each.indices(), each.updates()}, each.isSmall()));
  }
  return calls;
}

Calls sparseToDenseCalls() {
  const auto densifying = [](const Tensors& inputs, const Shape& shape) {
    return Call{inputs, WEFT_CALL(sparseToDense(x[0], x[1], shape, x[2])),
                fmt::format("tf.sparseToDense(x[0], x[1], {}, x[2])", toString(shape)),
                shape.elements() < 500};
  };
  return {
      densifying({ints(2), floats({}), floats({})}, {4}),
      densifying({ints({4, 0, 4}), floats({3}), floats({})}, {6}),
      densifying({ints({4, 0, 4}), floats({}), floats({})}, {6}),
      densifying({coordinatesIn({2, 3, 4}, {9}, 3), floats({9}), floats({})}, {2, 3, 4}),
      densifying({integers({0}, 0, 0), floats({0}), floats({})}, {3}),
      densifying({ints({1}), tensor({false}), true}, {3}),
      densifying({coordinatesIn({150, 130}, {50}, 2), floats({50}), 7}, {150, 130}),
      {{ints({1, 2}), ints({5, 6})},
       WEFT_CALL(sparseToDense(x[0], x[1], {4}, -1)),
       "tf.sparseToDense(x[0], x[1], [4], -1)"},
      {{ints({1, 2}), floats({2})},
       WEFT_CALL(sparseToDense(x[0], x[1], {4})),
       "tf.sparseToDense(x[0], x[1], [4])"},
      {{ints({2, 0}), tensor({"a", "é"})},
       WEFT_CALL(sparseToDense(x[0], x[1], {3}, scalar("-"))),
       "tf.tensor(['é', '-', 'a'])"},
  };
}

Calls segmentSumCalls() {
  const auto summing = [](const Tensor& terms, const Tensor& ids, int64_t segments) {
    // tfjs takes ids of rank 1 only, and its cpu backend always gives float32.
    Index rest(terms.shape().begin() + ids.rank(), terms.shape().end());
    rest.insert(rest.begin(), ids.size());
    return Call{{terms, ids},
                WEFT_CALL(unsortedSegmentSum(x[0], x[1], segments)),
                fmt::format("tf.cast(tf.unsortedSegmentSum(tf.reshape(x[0], {}), tf.reshape(x[1], "
                            "[x[1].size]), {}), '{}')",
                            toString(rest), segments,
                            terms.dtype() == DType::float32 ? "float32" : "int32"),
                terms.size() < 500};
  };
  Calls calls{summing(floats({2, 3, 2}), integers({2, 3}, -1, 4), 4),
              summing(floats({3}), ints(1), 2), summing(floats({0, 2}), integers({0}, 0, 0), 2),
              summing(floats({3}), ints({-2147483648, 2147483647, 0}), 1),
              summing(floats({40, 513}), integers({40}, -1, 3), 3)};
  for (const int64_t width : {1, 2, 31, 32}) {
    for (const Tensor& terms :
         {floats({9, width}), integers({9, width}, -9, 9), bools({9, width})}) {
      calls.push_back(summing(terms, integers({9}, -1, 5), 5));
    }
  }
  return calls;
}

Calls booleanMaskCalls() {
  const auto masking = [](const Tensor& input, const Tensor& mask, int axis) {
    return Call{
        {input, mask},
        WEFT_CALL(booleanMask(x[0], x[1], axis)),
        fmt::format("tf.booleanMaskAsync(x[0], x[1], {})", (axis + input.rank()) % input.rank())};
  };
  return {masking(floats({9}), bools({9}), 0), masking(floats({3, 4, 2}), bools({3, 4}), 0),
          masking(floats({2, 3, 4}), bools({3, 4}), 1),
          masking(integers({2, 6, 2}, -9, 9), bools({6}), -2),
          masking(floats({2, 3}), tensor({false, false}), 0)};
}

Calls whereCalls() {
  Calls calls;
  for (const Tensor& condition :
       {bools({9}), bools({3, 1, 4}), bools({2, 0}), Tensor(true), Tensor(false),
        zeros({2, 2}, DType::boolean), ones({16385}, DType::boolean), floats({7, 71, 67}) > 2.9}) {
    calls.push_back({{condition}, WEFT_CALL(where(x[0])), "tf.whereAsync(x[0])"});
  }
  return calls;
}

std::vector<OpRow> indexingRows() {
  return {
      {.name = "gatherND",
       .calls = gatherNdCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(gatherND(ones({2, 3}), ints({{0, 3}})),
                                 "gatherND: index [0,3] is out of range for shape [2,3]"),
                    WEFT_REFUSAL(gatherND(ones({2, 3}), ints({{1, -1}})), "gatherND: index [1,-1]"),
                    WEFT_REFUSAL(gatherND(ones({2}), ints({0, 0})), "gatherND", "[2]", "rank"),
                    WEFT_REFUSAL(gatherND(ones({2}), ints(0)), "gatherND", "shape []"),
                    WEFT_REFUSAL(gatherND(ones({2}), zeros({1})), "gatherND", "'indices'",
                                 "float32")}},
      {.name = "scatterND",
       .calls = scatterNdCalls,
       .refusals = {WEFT_REFUSAL(scatterND(ints({2}), {1}, {2}), "scatterND: index [2]"),
                    WEFT_REFUSAL(scatterND(ints({0}), {1}, {2, 3}), "scatterND", "[1,3]", "[1]"),
                    WEFT_REFUSAL(scatterND(ints({0}), {1}, {-1}), "scatterND", "[-1]"),
                    WEFT_REFUSAL(scatterND(ints({{0, 0}}), {1}, {1 << 16, 1 << 15}), "scatterND",
                                 "2^31"),
                    WEFT_REFUSAL(scatterND(ints({1, 1}), ints({2147483647, 2}), {2}), "scatterND",
                                 "fit in int32"),
                    WEFT_REFUSAL(scatterND(ints({0}), tensor({"a"}), {1}), "scatterND", "string")}},
      {.name = "tensorScatterUpdate",
       .calls = tensorScatterUpdateCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(tensorScatterUpdate({1, 2}, ints({-1}), {3}),
                                 "tensorScatterUpdate: index [-1]"),
                    WEFT_REFUSAL(tensorScatterUpdate({1, 2}, ints({0}), ints({3})),
                                 "tensorScatterUpdate", "'updates'", "int32"),
                    WEFT_REFUSAL(tensorScatterUpdate({1, 2}, ints({0}), {3, 4}),
                                 "tensorScatterUpdate", "'updates'", "[2]")}},
      {.name = "sparseToDense",
       .calls = sparseToDenseCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(sparseToDense(ints({3}), 1, {3}), "sparseToDense: index [3]"),
                    WEFT_REFUSAL(sparseToDense(ints({0}), 1, {3, 3}), "sparseToDense", "[3,3]"),
                    WEFT_REFUSAL(sparseToDense(ints({0}), {1, 2}, {3}), "'sparseValues'", "[2]"),
                    WEFT_REFUSAL(sparseToDense(ints({0}), 1, {3}, {1, 2}), "'defaultValue'", "[2]"),
                    WEFT_REFUSAL(sparseToDense(ints({0}), 1, {3}, scalar("a")), "'defaultValue'",
                                 "string")}},
      {.name = "unsortedSegmentSum",
       .calls = segmentSumCalls,
       .refusals = {WEFT_REFUSAL(unsortedSegmentSum({1, 2}, ints({0}), 1), "unsortedSegmentSum",
                                 "[1]", "[2]"),
                    WEFT_REFUSAL(unsortedSegmentSum({1}, zeros({1}), 1), "'segmentIds'", "float32"),
                    WEFT_REFUSAL(unsortedSegmentSum({1}, ints({0}), -1), "numSegments -1")}},
      {.name = "booleanMaskAsync",
       .calls = booleanMaskCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(booleanMask({1, 2}, tensor({true})), "booleanMask", "[1]", "[2]"),
                    WEFT_REFUSAL(booleanMask({1, 2}, true), "booleanMask", "shape []"),
                    WEFT_REFUSAL(booleanMask({1}, tensor({true}), 1), "booleanMask: axis 1"),
                    WEFT_REFUSAL(booleanMask({1}, ones({1})), "booleanMask", "'mask'", "float32")}},
      {.name = "whereAsync",
       .calls = whereCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(where(tensor({1, 0})), "where", "'condition'", "float32")}},
  };
}

const OpRows kIndexingRows(indexingRows);

}  // namespace
}  // namespace weft::test

#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

Shape matricesShaped(Shape batch, int64_t rows, int64_t columns, bool isTransposed) {
  batch.append(isTransposed ? columns : rows);
  batch.append(isTransposed ? rows : columns);
  return batch;
}

Call matMulCall(const Tensor& a, const Tensor& b, bool flipA = false, bool flipB = false) {
  // tfjs pairs up the wrong matrices when both sides broadcast, so they are stretched for it.
  return {{a, b},
          WEFT_CALL(matMul(x[0], x[1], flipA, flipB)),
          fmt::format("tf.matMul(...x.map((t) => tf.broadcastTo(t, [...tf.backend_util"
                      ".assertAndGetBroadcastShape(...x.map((u) => u.shape.slice(0, -2))), "
                      "...t.shape.slice(-2)])), {}, {})",
                      flipA, flipB),
          a.size() + b.size() < 100};
}

Calls matMulCalls() {
  Calls calls;
  for (int round = 0; round < 24; ++round) {
    const bool flipA = round % 2 == 1;
    const bool flipB = round % 4 >= 2;
    const Shape batch = round < 8 ? Shape{} : round < 16 ? Shape{3} : Shape{2, 3};
    const int64_t depth = dice().between(1, 4);
    const Shape a = matricesShaped(dice().within(batch), dice().between(1, 5), depth, flipA);
    const Shape b = matricesShaped(dice().within(batch), depth, dice().between(1, 3), flipB);
    calls.push_back(matMulCall(floats(a), floats(b), flipA, flipB));
    if (round % 3 == 0) {
      calls.push_back(matMulCall(integers(a, -9, 9), integers(b, -9, 9), flipA, flipB));
    }
  }
  calls.push_back(matMulCall(floats({2, 1, 2, 3}), floats({3, 3, 2})));
  calls.push_back(matMulCall(integers({2, 3}, -9, 9), floats({3, 2})));
  calls.push_back(matMulCall(floats({30, 20}), floats({20, 70})));
  // tfjs has no vectors here, and transposing one changes nothing.
  const auto addVectors = [&](const Shape& a, const Shape& b, bool flips, const char* tfjs) {
    // Errors are judged beside the largest result, so the terms of a lone one must not cancel.
    calls.push_back(
        {{abs(floats(a)), abs(floats(b))}, WEFT_CALL(matMul(x[0], x[1], flips, flips)), tfjs});
  };
  for (const bool flips : {false, true}) addVectors({3}, {3}, flips, "tf.sum(tf.mul(...x))");
  addVectors({2, 4, 3}, {3}, false, "tf.sum(tf.mul(...x), -1)");
  addVectors({3}, {2, 4, 3}, true, "tf.sum(tf.mul(...x), -1)");
  addVectors({3}, {2, 3, 4}, false, "tf.sum(tf.mul(tf.expandDims(x[0], 1), x[1]), -2)");
  addVectors({3, 1}, {3}, true, "tf.sum(tf.mul(x[0], tf.expandDims(x[1], 1)), -2)");
  calls.push_back(matMulCall(floats({0, 3}), floats({3, 2})));
  calls.push_back(
      {{floats({2, 0}), floats({0, 3})}, WEFT_CALL(matMul(x[0], x[1])), "tf.zeros([2, 3])"});
  return calls;
}

Calls einsumCalls() {
  const auto operand = [](std::string_view labels) {
    Shape shape;
    for (const char label : labels) shape.append(2 + (label - 'a') % 3);
    return floats(shape);
  };
  Calls calls;
  for (const std::string equation : {"ab->ba", "abc->ca", "ab->", "ab->ab"}) {
    calls.push_back({{operand(equation.substr(0, equation.find('-')))},
                     WEFT_CALL(einsum(equation, x[0])),
                     fmt::format("tf.einsum('{}', ...x)", equation)});
  }
  for (const std::string equation :
       {"ab,bc->ac", "ba,cb->ca", "a,a->", "a,b->ba", "ab,ba->ab", "ab,ab->a", "ab,b->a",
        "dab,dbc->dac", "abcd,cde->abe", "aecd,abcd->acbe", "bda,cab->dc"}) {
    const size_t comma = equation.find(',');
    calls.push_back({{operand(equation.substr(0, comma)),
                      operand(equation.substr(comma + 1, equation.find('-') - comma - 1))},
                     WEFT_CALL(einsum(equation, x[0], x[1])),
                     fmt::format("tf.einsum('{}', ...x)", equation)});
  }
  // tfjs leaves an axis unsummed here.
  calls.push_back({{floats({2, 3}), floats({4, 3})},
                   WEFT_CALL(einsum("ab,cb->c", x[0], x[1])),
                   "tf.sum(tf.matMul(...x, false, true), 0)"});
  calls.push_back({{integers({2, 3}, -9, 9), integers({3, 4}, -9, 9)},
                   WEFT_CALL(einsum("iJ, Jk -> ki", x[0], x[1])),
                   "tf.transpose(tf.matMul(...x))"});
  calls.push_back(
      {{floats({}), floats({3})}, WEFT_CALL(einsum(",i->i", x[0], x[1])), "tf.mul(...x)"});
  // tfjs has no diagonals or ellipses.
  const auto add = [&](const std::string& equation, const Tensors& inputs, const char* tfjs) {
    calls.push_back(
        {inputs, WEFT_CALL(x.size() == 1 ? einsum(equation, x[0]) : einsum(equation, x[0], x[1])),
         tfjs});
  };
  add("ii->i", {floats({3, 3})}, "tf.sum(tf.mul(x[0], tf.eye(3)), 0)");
  add("...ii->...", {floats({2, 3, 3})}, "tf.sum(tf.mul(x[0], tf.eye(3)), [1, 2])");
  add("i->ii", {floats({3})}, "tf.diag(x[0])");
  add("i...->...i", {floats({2, 3, 4})}, "tf.transpose(x[0], [1, 2, 0])");
  add("...ij,...jk->...ik", {floats({2, 1, 2, 3}), floats({3, 3, 2})},
      "tf.sum(tf.mul(tf.expandDims(x[0], -1), tf.expandDims(x[1], 1)), -2)");
  return calls;
}

std::vector<OpRow> matMulRows() {
  return {
      {.name = "matMul",
       .calls = matMulCalls,
       .refusals = {WEFT_REFUSAL(matMul(ones({2, 3}), ones({4, 5})), "matMul", "[2,3]", "[4,5]"),
                    WEFT_REFUSAL(matMul(ones({3}), ones({4, 5})), "matMul", "[3]", "[4,5]"),
                    WEFT_REFUSAL(matMul(2, ones({1, 5})), "matMul", "rank", "[]"),
                    WEFT_REFUSAL(runKernel("BatchMatMul", {ones({3}), ones({3, 5})}), "matMul",
                                 "rank", "[3]"),
                    WEFT_REFUSAL(matMul(ones({2, 1, 1}), ones({3, 1, 1})), "matMul", "broadcast"),
                    WEFT_REFUSAL(matMul(ones({1, 1}), fill({1, 1}, "a")), "matMul", "string")}},
      {.name = "dot",
       .calls =
           [] {
             Calls calls;
             for (const Shape& a : {Shape{3}, Shape{2, 3}}) {
               for (const Shape& b : {Shape{3}, Shape{3, 4}}) {
                 calls.push_back(
                     {{floats(a), floats(b)}, WEFT_CALL(dot(x[0], x[1])), "tf.dot(...x)"});
               }
             }
             return calls;
           },
       .refusals = {WEFT_REFUSAL(dot({1, 2}, {1, 2, 3}), "dot", "[2]", "[3]"),
                    WEFT_REFUSAL(dot(1, {1, 2}), "dot", "rank")}},
      {.name = "outerProduct",
       .calls =
           [] {
             const auto run = WEFT_CALL(outerProduct(x[0], x[1]));
             return Calls{
                 {{floats({3}), floats({4})}, run, "tf.outerProduct(...x)"},
                 {{integers({2}, -9, 9), integers({3}, -9, 9)}, run, "tf.outerProduct(...x)"}};
           },
       .refusals = {WEFT_REFUSAL(outerProduct(ones({2, 2}), {1, 2}), "outerProduct", "[2,2]")}},
      {.name = "einsum",
       .calls = einsumCalls,
       .refusals = {WEFT_REFUSAL(einsum("ij", ones({2, 2})), "einsum", "->"),
                    WEFT_REFUSAL(einsum("ii->", ones({2, 3})), "einsum", "label i", "[2,3]"),
                    WEFT_REFUSAL(einsum("...i->i", ones({2, 2})), "einsum", "'...'", "[2]"),
                    WEFT_REFUSAL(einsum("..i->i", ones({2, 2})), "einsum", "must be labels"),
                    WEFT_REFUSAL(einsum("i->i", ones({2, 2})), "einsum", "[2,2]"),
                    WEFT_REFUSAL(einsum("i->j", ones({2})), "einsum", "label j"),
                    WEFT_REFUSAL(einsum("i,i->", ones({2})), "einsum", "2 input"),
                    WEFT_REFUSAL(einsum("i,i->", ones({2}), ones({3})), "einsum", "2", "[3]")}},
  };
}

const OpRows kMatMulRows(matMulRows);

}  // namespace
}  // namespace weft::test

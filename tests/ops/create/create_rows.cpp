// Ops that make tensors. A random one is judged by the share of its numbers below some points.
#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

Calls fillCalls() {
  return {
      {{}, WEFT_CALL(fill({2, 3}, 1.5)), "tf.fill([2, 3], 1.5)"},
      {{}, WEFT_CALL(fill({0, 3}, 7, DType::int32)), "tf.fill([0, 3], 7, 'int32')"},
      {{}, WEFT_CALL(runKernel("Fill", {}, {{"shape", 2}, {"value", 3}})), "tf.fill([2], 3)"},
      {{},
       WEFT_CALL(runKernel("Fill", {}, {{"shape", {2, 2}}, {"value", 1}, {"dtype", "bool"}})),
       "tf.fill([2, 2], 1, 'bool')"},
      {{},
       WEFT_CALL(runKernel("Fill", {}, {{"shape", 2}, {"value", "é"}, {"dtype", "string"}})),
       "tf.tensor(['é', 'é'])"},
  };
}

/// Calls of `zerosLike` or `onesLike`, and of its kernel.
Calls likeCalls(Tensor (*op)(const Tensor&), const std::string& kernel, const std::string& name) {
  return {
      {{floats({2, 3})}, WEFT_CALL(op(x[0])), name + "(x[0])"},
      {{bools({0, 2})}, WEFT_CALL(op(x[0])), name + "(x[0])"},
      {{integers({3}, -9, 9)}, WEFT_CALL(runKernel(kernel, x)), name + "(x[0])"},
      {{floats({2})}, WEFT_CALL(op(complex(x[0], x[0]))), name + "(tf.complex(x[0], x[0]))"},
  };
}

Calls rangeCalls() {
  return {
      {{}, WEFT_CALL(range(1, 1.3, 0.1)), "tf.tensor([1, 1.1, 1.2])"},
      {{}, WEFT_CALL(range(4, -2)), "tf.range(4, -2)"},
      {{}, WEFT_CALL(range(3, 10, -2)), "tf.range(3, 10, -2)"},
      {{}, WEFT_CALL(range(0, 40000, 1, DType::int32)), "tf.range(0, 40000, 1, 'int32')"},
      {{},
       WEFT_CALL(runKernel("Range", {},
                           {{"start", -1}, {"stop", 2}, {"step", 0.4}, {"dtype", "float32"}})),
       "tf.range(-1, 2, 0.4)"},
  };
}

Calls linspaceCalls() {
  return {
      {{}, WEFT_CALL(linspace(2, 9, 1)), "tf.linspace(2, 9, 1)"},
      {{}, WEFT_CALL(linspace(1, -0.3, 7)), "tf.linspace(1, -0.3, 7)"},
      {{}, WEFT_CALL(linspace(-5, 5, 30001)), "tf.linspace(-5, 5, 30001)"},
  };
}

Calls eyeCalls() {
  return {
      {{}, WEFT_CALL(eye(3)), "tf.eye(3)"},
      {{}, WEFT_CALL(eye(2, 5)), "tf.eye(2, 5)"},
      {{}, WEFT_CALL(eye(190, 181)), "tf.eye(190, 181)"},
      {{}, WEFT_CALL(eye(3, 2, {2, 2}, DType::int32)), "tf.eye(3, 2, [2, 2], 'int32')"},
      {{}, WEFT_CALL(eye(2, {}, {3}, DType::boolean)), "tf.eye(2, 2, [3], 'bool')"},
      {{}, WEFT_CALL(eye(0, int64_t{1} << 40)), "tf.zeros([0, 2 ** 40])"},
  };
}

Calls diagCalls() {
  Calls calls{
      {{tensor({kNaN, 2, -kInf})}, WEFT_CALL(diag(x[0])), "tf.diag(x[0])", false},
      {{floats({2}), floats({2})}, WEFT_CALL(diag(complex(x[0], x[1]))), "x.map(tf.diag)"},
  };
  for (const Tensor& input : {floats({}), floats({4}), floats({2, 3}), floats({0, 2}), bools({5}),
                              integers({190}, -9, 9)}) {
    calls.push_back({{input}, WEFT_CALL(diag(x[0])), "tf.diag(x[0])"});
  }
  return calls;
}

Calls meshgridCalls() {
  const auto grid = [](const Tensors& x, std::string_view indexing) {
    const auto [first, second] = meshgrid(x[0], x[1], indexing);
    return Tensors{first, second};
  };
  return {
      {{floats({3}), floats({2})}, WEFT_CALL(grid(x, "xy")), "tf.meshgrid(x[0], x[1])"},
      {{floats({2, 2}), floats({3})},
       WEFT_CALL(grid(x, "ij")),
       "tf.meshgrid(x[0], x[1], {indexing: 'ij'})"},
      {{floats({}), integers({2}, -9, 9)}, WEFT_CALL(grid(x, "xy")), "tf.meshgrid(x[0], x[1])"},
  };
}

constexpr int64_t kDraws = 20000;
// The share of that many draws below a point has a deviation of at most 0.0036.
constexpr double kShareTolerance = 0.015;

/// A call that gives the share of `draw()` below each point, where `cdf` is that of `q` in theory.
Call sharesBelow(const std::function<Tensor()>& draw, const Tensor& points,
                 const std::string& cdf) {
  return {{points},
          WEFT_CALL(mean(expandDims(draw(), -2) < expandDims(x[0], 1), -1)),
          fmt::format("((q) => {})(x[0])", cdf),
          false};
}

std::string normalCdf(const std::string& q, double mean, double stdDev) {
  return fmt::format("tf.add(0.5, tf.mul(0.5, tf.erf(tf.div(tf.sub({}, {}), {} * Math.SQRT2))))", q,
                     mean, stdDev);
}

Calls randomUniformCalls() {
  return {sharesBelow([] { return randomUniform({kDraws}, -1, 3, DType::float32, 1); },
                      {-1, -0.5, 1, 2.75, 3}, "tf.div(tf.add(q, 1), 4)")};
}

Calls randomUniformIntCalls() {
  return {sharesBelow([] { return randomUniformInt({kDraws}, -2, 3, 1); }, range(-2, 4),
                      "tf.div(tf.add(q, 2), 5)")};
}

Calls randomNormalCalls() {
  return {
      sharesBelow([] { return randomNormal({kDraws}, 5, 2, DType::float32, 1); }, range(0, 11),
                  normalCdf("q", 5, 2)),
      sharesBelow([] { return randomNormal({kDraws}, 0, 2, DType::int32, 1); }, range(-4, 6),
                  normalCdf("tf.sub(q, 0.5)", 0, 2)),
  };
}

Calls randomStandardNormalCalls() {
  return {sharesBelow([] { return randomStandardNormal({kDraws}, DType::float32, 2); },
                      linspace(-3, 3, 9), normalCdf("q", 0, 1))};
}

Calls truncatedNormalCalls() {
  constexpr double kTail = 0.02275;  // Of a normal distribution, past two deviations.
  return {sharesBelow(
      [] { return truncatedNormal({kDraws}, 1, 3, DType::float32, 1); }, linspace(-5, 7, 9),
      fmt::format("tf.div(tf.sub({0}, {1}), 1 - 2 * {1})", normalCdf("q", 1, 3), kTail))};
}

Calls randomGammaCalls() {
  const auto gamma = [](double alpha, double beta) {
    return [=] { return randomGamma({kDraws}, alpha, beta, DType::float32, 1); };
  };
  const Tensor points{0, 0.02, 0.3, 1, 2, 4, 9};
  return {
      sharesBelow(gamma(0.5, 2), points, "tf.erf(tf.sqrt(tf.div(q, 2)))"),
      sharesBelow(gamma(1, 0.5), points, "tf.sub(1, tf.exp(tf.mul(q, -2)))"),
      sharesBelow(gamma(2, 1), points, "tf.sub(1, tf.mul(tf.add(q, 1), tf.exp(tf.neg(q))))"),
  };
}

Calls multinomialCalls() {
  const auto shares = [](const Tensor& logits, bool normalized) {
    const int64_t outcomes = logits.shape()[logits.rank() - 1];
    const Tensor drawn = multinomial(logits, kDraws, 1, normalized);
    return mean(oneHot(drawn, outcomes), -2);
  };
  return {
      {{tensor({{1000, 1002, 999}, {4, 0, 0}})},
       WEFT_CALL(shares(x[0], false)),
       "tf.softmax(x[0])"},
      {{tensor({0, 0.125, 0, 0.875, 0})}, WEFT_CALL(shares(x[0], true)), "x[0]"},
      {{tensor({0, 200}, DType::int32)},
       WEFT_CALL(multinomial(x[0], 3)),
       "tf.tensor([1, 1, 1], [3], 'int32')"},
      {{floats({0, 3})}, WEFT_CALL(multinomial(x[0], 2)), "tf.zeros([0, 2], 'int32')"},
      {{floats({2, 3})}, WEFT_CALL(multinomial(x[0], 0)), "tf.zeros([2, 0], 'int32')"},
  };
}

Calls randCalls() {
  const auto counting = [](DType dtype) {
    return rand(
        {2, 3}, [last = -2.0]() mutable { return last += 0.75; }, dtype);
  };
  const std::string counter = "((last) => () => last += 0.75)(-2)";
  return {
      {{}, WEFT_CALL(counting(DType::float32)), "tf.rand([2, 3], " + counter + ")"},
      {{}, WEFT_CALL(counting(DType::int32)), "tf.rand([2, 3], " + counter + ", 'int32')"},
  };
}

OpRow randomRow(std::string name, Calls (*calls)(), std::vector<Refusal> refusals) {
  return {std::move(name), calls, 0, kShareTolerance, std::move(refusals)};
}

/// A row of one call that has no inputs.
OpRow constantRow(std::string name, const std::function<Outputs(const Tensors&)>& run,
                  const char* tfjs, Refusal refusal) {
  return {std::move(name), [=] { return Calls{{{}, run, tfjs}}; }, 0, 1e-6, {std::move(refusal)}};
}

std::vector<OpRow> createRows() {
  return {
      constantRow("tensor", WEFT_CALL(tensor({{1, 2}, {3, 4}})), "tf.tensor([[1, 2], [3, 4]])",
                  WEFT_REFUSAL(tensor({1, 2, 3}, {2, 2}), "tensor", "[2,2]")),
      constantRow("scalar", WEFT_CALL(scalar(7, DType::int32)), "tf.scalar(7, 'int32')",
                  WEFT_REFUSAL(scalar({1, 2}), "scalar")),
      constantRow("zeros", WEFT_CALL(zeros({2, 3}, DType::boolean)), "tf.zeros([2, 3], 'bool')",
                  WEFT_REFUSAL(zeros({-1}), "[-1]")),
      constantRow("ones", WEFT_CALL(ones({3}, DType::complex64)), "tf.ones([3], 'complex64')",
                  WEFT_REFUSAL(ones({-1}), "[-1]")),
      {.name = "fill",
       .calls = fillCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(fill({2, -1}, 0), "fill", "[2,-1]")}},
      {.name = "zerosLike",
       .calls = [] { return likeCalls(zerosLike, "ZerosLike", "tf.zerosLike"); },
       .refusals = {WEFT_REFUSAL(zerosLike(Tensor()), "zerosLike")}},
      {.name = "onesLike",
       .calls = [] { return likeCalls(onesLike, "OnesLike", "tf.onesLike"); },
       .refusals = {WEFT_REFUSAL(onesLike(tensor({"a"})), "string")}},
      {.name = "range",
       .calls = rangeCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(range(0, 1, 0), "range", "step")}},
      {.name = "linspace",
       .calls = linspaceCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(linspace(0, 1, 0), "linspace", "positive")}},
      {.name = "eye",
       .calls = eyeCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(eye(2, -1), "eye", "[2,-1]"),
                    WEFT_REFUSAL(eye(2, 2, {}, DType::string), "eye", "string")}},
      {.name = "diag",
       .calls = diagCalls,
       .refusals = {WEFT_REFUSAL(diag(tensor({"a"})), "diag", "string"),
                    WEFT_REFUSAL(diag(ones({1 << 25})), "diag", "limit")}},
      {.name = "meshgrid",
       .calls = meshgridCalls,
       .refusals = {WEFT_REFUSAL(meshgrid(1, 2, "yx"), "meshgrid", "'yx'")}},
      {.name = "rand",
       .calls = randCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(rand({1}, nullptr), "rand", "empty"),
                    WEFT_REFUSAL(rand({1}, nullptr, DType::string), "rand", "string")}},
      randomRow("randomUniform", randomUniformCalls,
                {WEFT_REFUSAL(randomUniform({1}, 2, 1), "randomUniform", "[2, 1)"),
                 WEFT_REFUSAL(randomUniform({1}, 0.2, 0.8, DType::int32), "whole number")}),
      randomRow("randomUniformInt", randomUniformIntCalls,
                {WEFT_REFUSAL(randomUniformInt({1}, 3, 3), "randomUniformInt", "[3, 3)"),
                 WEFT_REFUSAL(randomUniformInt({1}, 0, int64_t{1} << 32), "int32")}),
      randomRow("randomNormal", randomNormalCalls,
                {WEFT_REFUSAL(randomNormal({1}, 0, -1), "randomNormal", "-1")}),
      randomRow("randomStandardNormal", randomStandardNormalCalls,
                {WEFT_REFUSAL(randomStandardNormal({1}, DType::boolean), "Standard", "bool")}),
      randomRow("truncatedNormal", truncatedNormalCalls,
                {WEFT_REFUSAL(truncatedNormal({1}, 0, -1), "truncatedNormal", "-1")}),
      randomRow("randomGamma", randomGammaCalls,
                {WEFT_REFUSAL(randomGamma({1}, 0), "randomGamma", "alpha 0"),
                 WEFT_REFUSAL(randomGamma({1}, 1, -2), "randomGamma", "beta -2")}),
      randomRow("multinomial", multinomialCalls,
                {WEFT_REFUSAL(multinomial(ones({1, 1, 2}), 1), "multinomial", "[1,1,2]"),
                 WEFT_REFUSAL(multinomial({1, 2}, -1), "multinomial", "numSamples -1"),
                 WEFT_REFUSAL(multinomial({1, kNaN}, 1), "multinomial", "NaN"),
                 WEFT_REFUSAL(multinomial({0, 0}, 1, {}, true), "no outcome"),
                 WEFT_REFUSAL(multinomial({2, -1}, 1, {}, true), "probability -1")}),
  };
}

const OpRows kCreateRows(createRows);

}  // namespace
}  // namespace weft::test

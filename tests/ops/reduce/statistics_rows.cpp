#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

/// Calls of an op that takes x, axes and keepDims.
template <class Op>
Calls summaryCalls(Op op, std::string_view name) {
  const std::vector<std::pair<Axes, std::string>> choices{
      {{}, "null"}, {0, "0"}, {-1, "-1"}, {{0, 2}, "[0, 2]"}};
  const std::string ofAll = fmt::format("tf.{}(x[0])", name);
  Calls calls{
      {{floats({})}, WEFT_CALL(op(x[0], Axes(), false)), ofAll},
      {{integers({9}, -5, 5)},
       WEFT_CALL(op(x[0], Axes(), false)),
       fmt::format("tf.{}(tf.cast(x[0], 'float32'))", name)},
      {{floats({200, 201}, {1, 2})}, WEFT_CALL(op(x[0], Axes(), false)), ofAll, false},
  };
  for (const auto& choice : choices) {
    for (const bool keepDims : {false, true}) {
      calls.push_back({{floats({2, 3, 4})},
                       WEFT_CALL(op(x[0], choice.first, keepDims)),
                       fmt::format("tf.{}(x[0], {}, {})", name, choice.second, keepDims)});
    }
  }
  return calls;
}

Calls logSumExpCalls() {
  Calls calls = summaryCalls(logSumExp, "logSumExp");
  const auto ofRows = WEFT_CALL(logSumExp(x[0], 1));
  calls.push_back(
      {{tensor({{1000, 999}, {-1000, -kInf}})}, ofRows, "tf.logSumExp(x[0], 1)", false});
  calls.push_back({{tensor({{kInf, 1}, {-kInf, -kInf}, {kNaN, 1}})},
                   ofRows,
                   "tf.tensor([Infinity, -Infinity, NaN])",
                   false});
  calls.push_back({{zeros({2, 0})}, ofRows, "tf.fill([2], -Infinity)", false});
  return calls;
}

Calls momentsCalls() {
  const auto both = [](const Tensor& x, const Axes& axes, bool keepDims) {
    const Moments result = moments(x, axes, keepDims);
    return Tensors{result.mean, result.variance};
  };
  Calls calls = summaryCalls(both, "moments");
  calls.push_back({{tensor({1e6 + 1, 1e6 - 3, 1e6 + 2, 1e6})},
                   WEFT_CALL(both(x[0], 0, false)),
                   "tf.moments(x[0])",
                   false});
  calls.push_back({{zeros({0, 2})},
                   WEFT_CALL(both(x[0], 0, false)),
                   "[tf.fill([2], NaN), tf.fill([2], NaN)]",
                   false});
  return calls;
}

Calls normCalls() {
  Calls calls{
      {{floats({2, 3})}, WEFT_CALL(norm(x[0])), "tf.norm(x[0])"},
      {{floats({2, 3})}, WEFT_CALL(norm(x[0], 2, 1)), "tf.norm(x[0], 2, 1)"},
      {{floats({2, 3})}, WEFT_CALL(norm(x[0], "fro", {0, 1})), "tf.norm(x[0], 'fro', [0, 1])"},
      {{integers({5}, -9, 9)}, WEFT_CALL(norm(x[0], 1)), "tf.cast(tf.norm(x[0], 1), 'int32')"},
      {{floats({4}), floats({4})},
       WEFT_CALL(Tensors{norm(complex(x[0], x[1])), norm(complex(x[0], x[1]), 1)}),
       "[2, 1].map((ord) => tf.norm(tf.abs(tf.complex(x[0], x[1])), ord))"},
      {{zeros({0})}, WEFT_CALL(norm(x[0], -kInf)), "tf.scalar(Infinity)", false},
      {{zeros({2, 0})}, WEFT_CALL(norm(x[0], kInf, 1)), "tf.zeros([2])", false},
  };
  for (const auto& each : {std::pair{1.0, "1"}, {kInf, "Infinity"}, {-kInf, "-Infinity"}}) {
    const double ord = each.first;
    const auto add = [&](const Axes& axes, bool keepDims, std::string_view tfjs) {
      calls.push_back({{floats({2, 3, 4})},
                       WEFT_CALL(norm(x[0], ord, axes, keepDims)),
                       fmt::format(fmt::runtime(tfjs), each.second)});
    };
    add({}, true, "tf.norm(x[0], {}, null, true)");
    add(1, false, "tf.norm(x[0], {}, 1)");
    add({0, 2}, true, "tf.norm(x[0], {}, [0, 2], true)");
    add({-2, -1}, false, "tf.norm(x[0], {}, [1, 2])");
    add({2, 1}, false, "tf.norm(tf.transpose(x[0], [0, 2, 1]), {}, [1, 2])");
  }
  return calls;
}

Calls movingAverageCalls() {
  const auto inputs = [] { return Tensors{floats({2, 3}), floats({2, 3}), scalar(0.75)}; };
  return {
      {inputs(), WEFT_CALL(movingAverage(x[0], x[1], x[2], 3)), "tf.movingAverage(...x, 3)"},
      {inputs(), WEFT_CALL(movingAverage(x[0], x[1], x[2], scalar(1, DType::int32))),
       "tf.movingAverage(...x, 1)"},
      {inputs(), WEFT_CALL(movingAverage(x[0], x[1], x[2], {}, false)),
       "tf.movingAverage(...x, null, false)"},
  };
}

std::vector<OpRow> statisticsRows() {
  return {
      {.name = "logSumExp",
       .calls = logSumExpCalls,
       .refusals = {WEFT_REFUSAL(logSumExp({1, 2}, 1), "logSumExp", "axis 1")}},
      {.name = "moments",
       .calls = momentsCalls,
       .refusals = {WEFT_REFUSAL(moments({1, 2}, 1), "moments", "axis 1"),
                    WEFT_REFUSAL(moments(complex(1, 2)), "moments", "complex64")}},
      {.name = "norm",
       .calls = normCalls,
       .refusals = {WEFT_REFUSAL(norm({1, 2}, 0), "norm", "vector", "order 0"),
                    WEFT_REFUSAL(norm({1, 2}, "fro"), "norm", "vector", "'fro'"),
                    WEFT_REFUSAL(norm(ones({2, 2}), 2, {0, 1}), "norm", "matrix", "order 2"),
                    WEFT_REFUSAL(norm(ones({1, 1, 1}), 1, {0, 1, 2}), "norm", "given 3")}},
      {.name = "euclideanNorm",
       .calls = [] { return summaryCalls(euclideanNorm, "euclideanNorm"); },
       .refusals = {WEFT_REFUSAL(euclideanNorm(tensor({"a"})), "euclideanNorm", "string")}},
      {.name = "movingAverage",
       .calls = movingAverageCalls,
       .refusals = {WEFT_REFUSAL(movingAverage({1, 2}, {1, 2}, 0.5), "movingAverage", "step"),
                    WEFT_REFUSAL(movingAverage({1, 2}, {1}, 0.5, 1), "movingAverage", "[1]")}},
  };
}

const OpRows kStatisticsRows(statisticsRows);

}  // namespace
}  // namespace weft::test

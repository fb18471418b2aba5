#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

// tfjs draws other numbers, so it is given our mask. nn_test.cpp checks the
// draws.
Calls dropoutCalls() {
  Calls calls{{{floats({3})}, WEFT_CALL(dropout(x[0], 0)), "tf.dropout(x[0], 0)"}};
  for (const Shape& noise : {Shape{}, {4, 1}, {9}}) {
    const Tensor isKept = dropout(ones(noise.empty() ? Shape{4, 9} : noise), 0.25, {}, 7) != 0;
    calls.push_back({{floats({4, 9}), isKept},
                     WEFT_CALL(dropout(x[0], 0.25, noise, 7)),
                     "tf.div(tf.mul(x[0], x[1]), 0.75)"});
  }
  return calls;
}

/// The arguments of basicLSTMCell, in order.
Tensors lstmArguments(int64_t batch, int64_t inputs, int64_t units) {
  const auto small = [](const Shape& shape) { return floats(shape, {-1, 1}); };
  return {small({}),
          small({inputs + units, 4 * units}),
          small({4 * units}),
          small({batch, inputs}),
          small({batch, units}),
          small({batch, units})};
}

Calls lstmCalls() {
  const auto step = [](const Tensors& x) -> Outputs {
    const auto [c, h] = basicLSTMCell(x[0], x[1], x[2], x[3], x[4], x[5]);
    return {c, h};
  };
  return {{lstmArguments(1, 1, 1), step, "tf.basicLSTMCell(...x)"},
          {lstmArguments(3, 5, 2), step, "tf.basicLSTMCell(...x)"}};
}

Calls multiRNNCalls() {
  Tensors inputs = lstmArguments(2, 4, 3);
  for (const Tensor& x : lstmArguments(2, 3, 2)) inputs.push_back(x);
  const auto step = [](const Tensors& x) -> Outputs {
    const auto cell = [&](int i) {
      return std::bind_front(basicLSTMCell, x[i], x[i + 1], x[i + 2]);
    };
    const auto [c, h] = multiRNNCell({cell(0), cell(6)}, x[3], {x[4], x[10]}, {x[5], x[11]});
    return {c[0], c[1], h[0], h[1]};
  };
  return {{inputs, step,
           "tf.multiRNNCell([0, 6].map((i) => tf.basicLSTMCell.bind(null, ...x.slice(i, i + 3))),"
           " x[3], [x[4], x[10]], [x[5], x[11]])"}};
}

std::vector<OpRow> nnRows() {
  return {
      {.name = "dropout",
       .calls = dropoutCalls,
       .refusals = {WEFT_REFUSAL(dropout({1, 2}, 1), "dropout", "rate 1"),
                    WEFT_REFUSAL(dropout({1, 2}, kNaN), "dropout", "rate nan"),
                    WEFT_REFUSAL(dropout({1, 2}, 0.5, {3}), "dropout", "[3]", "[2]"),
                    WEFT_REFUSAL(dropout(ints({1, 2}), 0.5), "dropout", "int32")}},
      {.name = "basicLSTMCell",
       .calls = lstmCalls,
       .refusals = {WEFT_REFUSAL(basicLSTMCell(1, ones({3, 5}), 0, ones({1, 2}), 0, ones({1, 1})),
                                 "basicLSTMCell", "lstmKernel", "[3,4]", "[3,5]")}},
      {.name = "multiRNNCell",
       .calls = multiRNNCalls,
       .refusals = {WEFT_REFUSAL(multiRNNCell({}, 1, {ones({1})}, {}), "multiRNNCell", "0 cells"),
                    WEFT_REFUSAL(multiRNNCell({LSTMCell()}, 1, {ones({1})}, {ones({1})}),
                                 "multiRNNCell", "empty")}},
  };
}

const OpRows kNnRows([] { return alsoInFloat64(nnRows()); });

}  // namespace
}  // namespace weft::test

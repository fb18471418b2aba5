// The functions that differentiate, beside tfjs's.
#include "ops/row.h"

namespace weft::test {
namespace {

Tensor sineOfProduct(const Tensor& a, const Tensor& b) { return sin(a * b); }

Tensors valueAndBothGrads(const Tensors& x) {
  const auto [value, both] = valueAndGrads(sineOfProduct)(x[0], x[1]);
  return {value, both[0], both[1]};
}

Tensor withDoubledGradient(const Tensor& x) {
  return customGrad([](const Tensor& same) {
    return CustomGrad{same, [](const Tensor& dy) { return Tensors{2 * dy}; }};
  })(x);
}

/// A row of one call, on two inputs that broadcast.
OpRow gradientRow(std::string name, const std::function<Outputs(const Tensors&)>& run,
                  const char* tfjs, Refusal refusal, int derivatives = 0) {
  const auto calls = [=] {
    return Calls{{{floats({2, 3}, {-1, 1}), floats({3}, {-1, 1})}, run, tfjs}};
  };
  return {std::move(name), calls, derivatives, 1e-6, {std::move(refusal)}};
}

std::vector<OpRow> differentiatingRows() {
  return {
      gradientRow("grad", WEFT_CALL(grad(weft::tanh)(x[0])), "tf.grad(tf.tanh)(x[0])",
                  WEFT_REFUSAL(grad(weft::tanh)(scalar(1, DType::int32)), "grad", "int32"), 2),
      gradientRow("grads", WEFT_CALL(grads(sineOfProduct)(x[0], x[1])[1]),
                  "tf.grads((a, b) => tf.sin(tf.mul(a, b)))(x)[1]",
                  WEFT_REFUSAL(grads(sineOfProduct)(1, true), "grad", "argument 2"), 2),
      gradientRow("valueAndGrads", valueAndBothGrads,
                  "tf.valueAndGrads((a, b) => tf.sin(tf.mul(a, b)))(x).grads"
                  ".reduce((all, g) => [...all, g], [tf.sin(tf.mul(...x))])",
                  WEFT_REFUSAL(valueAndGrads(sineOfProduct)(true, 1), "grad", "argument 1"), 2),
      gradientRow("customGrad", WEFT_CALL(grad(withDoubledGradient)(x[0], x[0])),
                  "tf.grad(tf.customGrad((a) => ({value: tf.clone(a), gradFunc: (dy) => "
                  "tf.mul(dy, 2)})))(x[0], x[0])",
                  WEFT_REFUSAL(customGrad([](const Tensor& x) {
                                 return CustomGrad{x, {}};
                               })(1),
                               "gradFunc is empty")),
  };
}

const OpRows kDifferentiatingRows(differentiatingRows);

}  // namespace
}  // namespace weft::test

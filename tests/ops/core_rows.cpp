// The ops that tests/table checks in depth against plain loops, here set beside tfjs itself.
#include "ops/row.h"

namespace weft::test {
namespace {

Tensor complexOf(const Tensors& x) { return complex(x[0], x[1]); }

std::vector<OpRow> coreRows() {
  return {
      {.name = "gather",
       .calls =
           [] {
             return Calls{
                 {{floats({2, 5, 3}), integers({4}, 0, 4)},
                  WEFT_CALL(gather(x[0], x[1], 1)),
                  "tf.gather(x[0], x[1], 1)"},
                 {{tensor({"a", "", "é"}), integers({2, 2}, 0, 2)},
                  WEFT_CALL(gather(x[0], x[1])),
                  "tf.engine().runKernel('GatherV2', {x: x[0], indices: x[1]}, {axis: 0, "
                  "batchDims: 0})"},
             };
           },
       .refusals = {WEFT_REFUSAL(gather({1, 2}, scalar(2, DType::int32)), "GatherV2", "2")}},
      {.name = "complex",
       .calls =
           [] {
             const Tensors parts{floats({2, 3}), floats({2, 3})};
             return Calls{
                 {parts, WEFT_CALL(complexOf(x)), "tf.complex(x[0], x[1])"},
                 {parts, WEFT_CALL(abs(complexOf(x))), "tf.abs(tf.complex(x[0], x[1]))"},
             };
           },
       .refusals = {WEFT_REFUSAL(complex({1, 2}, {1, 2, 3}), "complex", "[2]", "[3]")}},
  };
}

/// A row of one call.
OpRow briefRow(std::string name, std::function<Call()> call, Refusal refusal, int derivatives = 0) {
  return {.name = std::move(name),
          .calls = [call = std::move(call)] { return Calls{call()}; },
          .derivatives = derivatives,
          .refusals = {std::move(refusal)}};
}

std::vector<OpRow> makingRows() {
  return {
      briefRow(
          "tensor",
          [] {
            return Call{{}, WEFT_CALL(tensor({{1, 2}, {3, 4}})), "tf.tensor([[1, 2], [3, 4]])"};
          },
          WEFT_REFUSAL(tensor({1, 2, 3}, {2, 2}), "tensor", "[2,2]")),
      briefRow(
          "scalar",
          [] {
            return Call{{}, WEFT_CALL(scalar(7, DType::int32)), "tf.scalar(7, 'int32')"};
          },
          WEFT_REFUSAL(scalar({1, 2}), "scalar")),
      briefRow(
          "zeros",
          [] {
            return Call{{}, WEFT_CALL(zeros({2, 3}, DType::boolean)), "tf.zeros([2, 3], 'bool')"};
          },
          WEFT_REFUSAL(zeros({-1}), "[-1]")),
      briefRow(
          "ones",
          [] {
            return Call{{}, WEFT_CALL(ones({3}, DType::complex64)), "tf.ones([3], 'complex64')"};
          },
          WEFT_REFUSAL(ones({-1}), "[-1]")),
  };
}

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

std::vector<OpRow> differentiatingRows() {
  const auto onPair = [](const std::function<Outputs(const Tensors&)>& run, const char* tfjs) {
    return [=] { return Call{{floats({2, 3}, {-1, 1}), floats({3}, {-1, 1})}, run, tfjs}; };
  };
  return {
      briefRow("grad", onPair(WEFT_CALL(grad(weft::tanh)(x[0])), "tf.grad(tf.tanh)(x[0])"),
               WEFT_REFUSAL(grad(weft::tanh)(scalar(1, DType::int32)), "grad", "int32"), 2),
      briefRow("grads",
               onPair(WEFT_CALL(grads(sineOfProduct)(x[0], x[1])[1]),
                      "tf.grads((a, b) => tf.sin(tf.mul(a, b)))(x)[1]"),
               WEFT_REFUSAL(grads(sineOfProduct)(1, true), "grad", "argument 2"), 2),
      briefRow("valueAndGrads",
               onPair(valueAndBothGrads,
                      "tf.valueAndGrads((a, b) => tf.sin(tf.mul(a, b)))(x).grads"
                      ".reduce((all, g) => [...all, g], [tf.sin(tf.mul(...x))])"),
               WEFT_REFUSAL(valueAndGrads(sineOfProduct)(true, 1), "grad", "argument 1"), 2),
      briefRow("customGrad",
               onPair(WEFT_CALL(grad(withDoubledGradient)(x[0], x[0])),
                      "tf.grad(tf.customGrad((a) => ({value: tf.clone(a), gradFunc: (dy) => "
                      "tf.mul(dy, 2)})))(x[0], x[0])"),
               WEFT_REFUSAL(customGrad([](const Tensor& x) {
                              return CustomGrad{x, {}};
                            })(1),
                            "gradFunc is empty")),
  };
}

const OpRows kCoreRows(coreRows);
const OpRows kMakingRows(makingRows);
const OpRows kDifferentiatingRows(differentiatingRows);

}  // namespace
}  // namespace weft::test

#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

using fused::Activation;

constexpr std::array<std::pair<Activation, std::string_view>, 7> kFusedActivations{{
    {Activation::linear, "linear"},
    {Activation::relu, "relu"},
    {Activation::relu6, "relu6"},
    {Activation::elu, "elu"},
    {Activation::prelu, "prelu"},
    {Activation::leakyRelu, "leakyrelu"},
    {Activation::sigmoid, "sigmoid"},
}};

/// Each activation in turn, with a bias and weights for prelu that take turns through `tails`.
/// `run` gets the inputs and the options; `tfjs` has the other arguments.
template <class Options, class Run>
Calls fusedCalls(std::string_view op, std::string_view tfjs, const Shape& first,
                 const Shape& second, const std::vector<Shape>& tails, Run run) {
  Calls calls;
  for (const auto& [activation, name] : kFusedActivations) {
    const size_t count = activation == Activation::prelu ? tails.size() : 1;
    for (size_t i = 0; i < count; ++i) {
      const Shape& tail = tails[calls.size() % tails.size()];
      const auto call = [run, chosen = activation](const Tensors& x) {
        return run(x, Options{.bias = x[2],
                              .activation = chosen,
                              .preluActivationWeights = x[3],
                              .leakyreluAlpha = 0.25});
      };
      calls.push_back({{floats(first), floats(second), floats(tail), floats(tail)},
                       call,
                       fmt::format("tf.fused.{}({{{}, bias: x[2], activation: '{}', "
                                   "preluActivationWeights: x[3], leakyreluAlpha: 0.25}})",
                                   op, tfjs, name)});
    }
  }
  // Only with no gradient to record does a call reach the kernel's epilogue.
  calls.push_back(calls[0]);
  calls.back().isSmooth = false;
  calls.push_back({{floats(first), floats(second)},
                   WEFT_CALL(run(x, Options{})),
                   fmt::format("tf.fused.{}({{{}}})", op, tfjs)});
  return calls;
}

Calls fusedMatMulCalls() {
  Calls calls = fusedCalls<fused::MatMulOptions>(
      "matMul", "a: x[0], b: x[1]", {2, 3, 2}, {2, 5}, {{5}, {}, {3, 1}, {1, 5}},
      [](const Tensors& x, const auto& options) { return fused::matMul(x[0], x[1], options); });
  for (const bool flip : {false, true}) {
    calls.push_back({{floats({2, 2}), floats({3, 2}), floats({3})},
                     WEFT_CALL(fused::matMul(x[0], x[1], {flip, true, x[2], Activation::relu})),
                     fmt::format("tf.relu(tf.add(tf.matMul(x[0], x[1], {}, true), x[2]))", flip)});
  }
  const auto addVectors = [&](const Shape& a, const Shape& b, const Shape& bias,
                              std::string_view product) {
    calls.push_back({{floats(a), floats(b), floats(bias)},
                     WEFT_CALL(fused::matMul(x[0], x[1], {.bias = x[2], .activation = "elu"})),
                     fmt::format("tf.elu(tf.add({}, x[2]))", product)});
  };
  addVectors({3}, {3, 4}, {4}, "tf.dot(x[0], x[1])");
  addVectors({3}, {3, 4}, {2, 4}, "tf.dot(x[0], x[1])");
  addVectors({4, 3}, {3}, {4}, "tf.dot(x[0], x[1])");
  addVectors({3}, {3}, {2}, "tf.dot(x[0], x[1])");
  calls.push_back(
      {{integers({2, 3}, -9, 9), integers({3, 2}, -9, 9), integers({2}, -9, 9)},
       WEFT_CALL(fused::matMul(x[0], x[1], {.bias = x[2], .activation = Activation::relu})),
       "tf.cast(tf.relu(tf.add(tf.matMul(x[0], x[1]), x[2])), 'int32')"});
  return calls;
}

Calls fusedConvCalls() {
  const std::string arguments = "x: x[0], filter: x[1], strides: 2, pad: 'same'";
  const auto run = [](const Tensors& x, const auto& options) {
    return fused::conv2d(x[0], x[1], 2, "same", options);
  };
  Calls calls = fusedCalls<fused::ConvOptions>("conv2d", arguments, {1, 4, 5, 2}, {2, 2, 2, 3},
                                               {{3}, {}, {2, 3, 1}, {1, 1, 3}}, run);
  calls.push_back({{floats({1, 4, 5, 4}), floats({2, 2, 2, 6}), floats({6})},
                   WEFT_CALL(run(x, fused::ConvOptions{.bias = x[2], .activation = "elu"})),
                   "tf.elu(tf.add(tf.concat([0, 1].map((i) => tf.conv2d(tf.split(x[0], 2, 3)[i], "
                   "tf.split(x[1], 2, 3)[i], 2, 'same')), 3), x[2]))"});
  for (const Shape& slopes : {Shape{3}, Shape{1, 1, 3}}) {
    calls.push_back({{floats({2, 4, 5}), floats({2, 2, 2, 3}), floats({3}), floats(slopes)},
                     WEFT_CALL(run(x, fused::ConvOptions{.dataFormat = DataFormat::channelsFirst,
                                                         .bias = x[2],
                                                         .activation = Activation::prelu,
                                                         .preluActivationWeights = x[3]})),
                     fmt::format("tf.prelu(tf.add(tf.conv2d(x[0], x[1], 2, 'same', 'NCHW'), "
                                 "tf.reshape(x[2], [3, 1, 1])), tf.reshape(x[3], {}))",
                                 slopes.rank() == 1 ? "[3, 1, 1]" : "[3]")});
  }
  return calls;
}

Calls fusedDepthwiseCalls() {
  return fusedCalls<fused::ConvOptions>(
      "depthwiseConv2d", "x: x[0], filter: x[1], strides: 1, pad: 'same', dilations: 2", {3, 4, 2},
      {2, 2, 2, 2}, {{4}, {1}, {3, 1, 4}}, [](const Tensors& x, fused::ConvOptions options) {
        options.dilations = 2;
        return fused::depthwiseConv2d(x[0], x[1], 1, "same", options);
      });
}

std::vector<OpRow> fusedRows() {
  return {
      {.name = "fused.matMul",
       .calls = fusedMatMulCalls,
       .refusals = {WEFT_REFUSAL(fused::matMul(ones({2, 2}), ones({2, 2}), {.bias = ones({3})}),
                                 "fused.matMul", "[2,2]", "[3]")}},
      {.name = "fused.conv2d",
       .calls = fusedConvCalls,
       .refusals = {WEFT_REFUSAL(fused::conv2d(ones({2, 2, 1}), ones({1, 1, 1, 1}), 1, "same",
                                               {.activation = Activation::prelu}),
                                 "fused.conv2d", "preluActivationWeights")}},
      {.name = "fused.depthwiseConv2d",
       .calls = fusedDepthwiseCalls,
       .refusals = {WEFT_REFUSAL(fused::depthwiseConv2d(ones({2, 2, 1}), ones({1, 1, 2, 1}), 1, 0),
                                 "fused.depthwiseConv2d", "[1,1,2,1]")}},
  };
}

const OpRows kFusedRows(fusedRows);

}  // namespace
}  // namespace weft::test

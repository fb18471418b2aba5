// tests/backends/cpu/conv_test.cpp sweeps the geometry further, where tfjs refuses it or gets it
// wrong.
#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

constexpr DataFormat kNchw = DataFormat::channelsFirst;

/// tfjs's expression for an op that it has only with the channels last.
std::string viaChannelsLast(std::string_view op, std::string_view arguments) {
  return fmt::format("tf.transpose(tf.{}(tf.transpose(x[0], [0, 2, 3, 1]), {}), [0, 3, 1, 2])", op,
                     arguments);
}

/// tfjs has no groups, so it convolves each half of the channels on its own.
std::string inTwoGroups(std::string_view op, std::string_view arguments,
                        std::string_view x = "x[0]") {
  return fmt::format(
      "tf.concat([0, 1].map((i) => tf.{}(tf.split({}, 2, -1)[i], tf.split(x[1], 2, -1)[i], {})), "
      "-1)",
      op, x, arguments);
}

using Conv2dOp = Tensor (*)(const Tensor&, const Tensor&, const Spatial&, const Padding&,
                            const ConvOptions&);

Calls conv2dCallsOf(Conv2dOp op, std::string_view name) {
  Calls calls;
  const auto add = [&](const Shape& input, const Shape& filter, const Spatial& strides,
                       const Padding& pad, const ConvOptions& options, std::string_view tfjs) {
    calls.push_back({{floats(input), floats(filter)},
                     WEFT_CALL(op(x[0], x[1], strides, pad, options)),
                     options.dataFormat == kNchw
                         ? viaChannelsLast(name, fmt::format("x[1], {}", tfjs))
                         : fmt::format("tf.{}(...x, {})", name, tfjs),
                     input.elements() < 200});
  };
  add({2, 4, 5, 2}, {3, 2, 2, 3}, 1, "same", {}, "1, 'same'");
  add({5, 6, 3}, {2, 3, 3, 1}, {2, 3}, "same", {}, "[2, 3], 'same'");
  add({1, 6, 5, 1}, {3, 2, 1, 2}, 2, "valid", {}, "2, 'valid'");
  add({1, 3, 4, 2}, {1, 1, 2, 2}, 1, 2, {}, "1, 2");
  add({1, 5, 5, 2}, {2, 3, 2, 1}, 1, "same", {.dilations = {3, 2}}, "1, 'same', 'NHWC', [3, 2]");
  add({1, 4, 4, 1}, {3, 2, 1, 2}, 2, {{0, 0}, {2, 1}, {0, 3}, {0, 0}}, {},
      "2, [[0, 0], [2, 1], [0, 3], [0, 0]]");
  add({1, 5, 6, 1}, {3, 3, 1, 1}, 3, 1, {.dimRoundingMode = RoundingMode::ceil},
      "3, 1, 'NHWC', 1, 'ceil'");
  add({1, 5, 6, 1}, {3, 3, 1, 1}, 3, 1, {.dimRoundingMode = RoundingMode::round},
      "3, 1, 'NHWC', 1, 'round'");
  add({2, 3, 4, 5}, {2, 2, 3, 2}, {1, 2}, "same", {kNchw}, "[1, 2], 'same'");
  add({1, 2, 3, 3}, {2, 2, 2, 1}, 1, {{0, 0}, {0, 0}, {1, 2}, {3, 0}}, {kNchw},
      "1, [[0, 0], [1, 2], [3, 0], [0, 0]]");
  add({0, 3, 3, 2}, {2, 2, 2, 1}, 1, "same", {}, "1, 'same'");
  add({1, 9, 8, 5}, {3, 3, 5, 4}, 1, "same", {}, "1, 'same'");
  return calls;
}

std::vector<Refusal> conv2dRefusalsOf(Conv2dOp op, const std::string& name) {
  const auto call = [=](const Shape& x, const Spatial& strides, const Padding& pad,
                        const ConvOptions& options = {}) {
    return [=] { op(ones(x), ones({2, 2, 3, 1}), strides, pad, options); };
  };
  return {{call({4, 4, 2}, 1, "same"), {name, "2 channels", "[2,2,3,1]"}},
          {call({4, 4, 6}, 1, "same"), {name, "6 channels", "[2,2,3,1]"}},
          {call({4, 3}, 1, "same"), {name, "rank", "[4,3]"}},
          {call({4, 4, 3}, 0, "same"), {name, "strides", "0"}},
          {call({4, 4, 3}, {1, 1, 1}, "same"), {name, "strides", "3 numbers"}},
          {call({4, 4, 3}, 1, "full"), {name, "pad", "full"}},
          {call({4, 4, 3}, 1, -1), {name, "pad", "-1"}},
          {call({4, 4, 3}, 1, {{0, 0}, {1, 1}, {0, 0}}), {name, "pad", "pairs"}},
          {call({4, 4, 3}, 1, "same", {.dilations = -2}), {name, "dilations", "-2"}},
          {call({4, 4, 3}, 1, "same", {.dimRoundingMode = RoundingMode::ceil}), {name, "ceil"}},
          {[=] {
             op(ones({4, 4, 1}, DType::int32), ones({1, 1, 1, 1}), 1, 0, {});
           },
           {name, "'x'", "int32"}}};
}

/// A backward kernel that only tfjs's own gradients call.
Call backwardConvCall(std::string_view kernel, const Shape& first, const Shape& second,
                      const std::string& attribute, const Shape& result) {
  const Attrs attrs{{"strides", 2}, {"pad", "same"}, {attribute, result}};
  const std::string_view inputs =
      attribute == "inputShape" ? "dy: x[0], filter: x[1]" : "x: x[0], dy: x[1]";
  return {{floats(first), floats(second)},
          WEFT_CALL(runKernel(kernel, x, attrs)),
          fmt::format("tf.engine().runKernel('{}', {{{}}}, {{strides: 2, pad: 'same', "
                      "dataFormat: 'NHWC', dilations: 1, {}: {}}})",
                      kernel, inputs, attribute, toString(result))};
}

Calls conv1dCalls() {
  const Tensors pair{floats({2, 7, 2}), floats({3, 2, 3})};
  return {
      {pair, WEFT_CALL(conv1d(x[0], x[1], 2, "same")), "tf.conv1d(...x, 2, 'same')"},
      {{floats({2, 5, 4}), floats({2, 2, 6})},
       WEFT_CALL(conv1d(x[0], x[1], 2, "same")),
       inTwoGroups("conv1d", "2, 'same'")},
      {{floats({6, 1}), floats({2, 1, 2})},
       WEFT_CALL(conv1d(x[0], x[1], 1, "valid", {.dilations = 3})),
       "tf.conv1d(...x, 1, 'valid', 'NWC', 3)"},
      {pair, WEFT_CALL(conv1d(x[0], x[1], 1, {{0, 0}, {0, 0}, {2, 1}, {0, 0}})),
       "tf.conv1d(...x, 1, [[0, 0], [0, 0], [2, 1], [0, 0]])"},
      {pair, WEFT_CALL(conv1d(x[0], x[1], 1, 2)),
       "tf.conv1d(...x, 1, [[0, 0], [0, 0], [2, 2], [0, 0]])"},
      {pair, WEFT_CALL(conv1d(transpose(x[0], {0, 2, 1}), x[1], 1, {{1, 0}}, {kNchw})),
       "tf.transpose(tf.conv1d(...x, 1, [[0, 0], [0, 0], [1, 0], [0, 0]]), [0, 2, 1])"},
  };
}

Calls conv3dCalls() {
  const Tensors pair{floats({2, 3, 4, 3, 2}), floats({2, 3, 2, 2, 2})};
  return {
      {pair, WEFT_CALL(conv3d(x[0], x[1], {1, 2, 2}, "same")),
       "tf.conv3d(...x, [1, 2, 2], 'same')"},
      {{floats({1, 2, 3, 2, 2}), floats({2, 2, 1, 1, 4})},
       WEFT_CALL(conv3d(x[0], x[1], 1, "same")),
       inTwoGroups("conv3d", "1, 'same'")},
      {{floats({4, 3, 3, 1}), floats({2, 1, 2, 1, 3})},
       WEFT_CALL(conv3d(x[0], x[1], 1, "valid", {.dilations = 2})),
       "tf.conv3d(...x, 1, 'valid', 'NDHWC', 2)"},
      {pair, WEFT_CALL(conv3d(transpose(x[0], {0, 4, 1, 2, 3}), x[1], 2, 1, {kNchw})),
       "tf.transpose(tf.conv3d(...x, 2, 1), [0, 4, 1, 2, 3])"},
      backwardConvCall("Conv3DBackpropFilterV2", {1, 3, 4, 3, 2}, {1, 2, 2, 2, 1}, "filterShape",
                       {2, 2, 3, 2, 1}),
  };
}

Calls conv2dTransposeCalls() {
  return {
      {{floats({2, 3, 2, 2}), floats({3, 4, 3, 2})},
       WEFT_CALL(conv2dTranspose(x[0], x[1], {2, 6, 4, 3}, 2, "same")),
       "tf.conv2dTranspose(...x, [2, 6, 4, 3], 2, 'same')"},
      {{floats({1, 2, 2, 4}), floats({2, 3, 3, 4})},
       WEFT_CALL(conv2dTranspose(x[0], x[1], {1, 4, 3, 6}, 2, "same")),
       inTwoGroups("conv2dTranspose", "[1, 4, 3, 3], 2, 'same'")},
      {{floats({2, 2, 3}), floats({2, 1, 1, 3})},
       WEFT_CALL(conv2dTranspose(x[0], x[1], {7, 3, 1}, {3, 2}, "valid")),
       "tf.conv2dTranspose(...x, [7, 3, 1], [3, 2], 'valid')"},
      {{floats({1, 3, 3, 1}), floats({3, 3, 2, 1})},
       WEFT_CALL(conv2dTranspose(x[0], x[1], {1, 4, 4, 2}, 2, 1,
                                 {.dimRoundingMode = RoundingMode::ceil})),
       "tf.conv2dTranspose(...x, [1, 4, 4, 2], 2, 1, 'ceil')"},
      {{integers({1, 2, 2, 3}, -3, 3), floats({2, 2, 3, 2})},
       WEFT_CALL(conv2dTranspose(x[0], x[1], {1, 3, 3, 4}, 1, "valid", {kNchw})),
       viaChannelsLast("conv2dTranspose", "x[1], [1, 3, 4, 3], 1, 'valid'")},
  };
}

Calls separableCalls() {
  const Tensors three{floats({2, 4, 4, 2}), floats({2, 3, 2, 2}), floats({1, 1, 4, 3})};
  return {
      {three, WEFT_CALL(separableConv2d(x[0], x[1], x[2], 2, "same")),
       "tf.separableConv2d(...x, 2, 'same')"},
      {{floats({4, 5, 2}), three[1], three[2]},
       WEFT_CALL(separableConv2d(x[0], x[1], x[2], 1, "valid", {.dilations = 2})),
       "tf.separableConv2d(...x, 1, 'valid', 2)"},
      {{floats({1, 2, 3, 4}), three[1], three[2]},
       WEFT_CALL(separableConv2d(x[0], x[1], x[2], 1, "same", {kNchw})),
       viaChannelsLast("separableConv2d", "x[1], x[2], 1, 'same'")},
  };
}

std::vector<OpRow> convRows() {
  return {
      {.name = "conv1d",
       .calls = conv1dCalls,
       .refusals = {WEFT_REFUSAL(conv1d(ones({4, 2}), ones({2, 2}), 1, 0), "conv1d", "[2,2]")}},
      {.name = "conv2d",
       .calls =
           [] {
             Calls calls = conv2dCallsOf(conv2d, "conv2d");
             calls.push_back(
                 {{floats({1, 4, 3, 4}), floats({2, 2, 2, 6})},
                  WEFT_CALL(transpose(conv2d(x[0], x[1], 1, "same", {kNchw}), {0, 2, 3, 1})),
                  inTwoGroups("conv2d", "1, 'same'", "tf.transpose(x[0], [0, 2, 3, 1])")});
             calls.push_back(backwardConvCall("Conv2DBackpropFilter", {2, 5, 4, 2}, {2, 3, 2, 3},
                                              "filterShape", {3, 3, 2, 3}));
             return calls;
           },
       .refusals = conv2dRefusalsOf(conv2d, "conv2d")},
      {.name = "depthwiseConv2d",
       .calls =
           [] {
             Calls calls = conv2dCallsOf(depthwiseConv2d, "depthwiseConv2d");
             calls.push_back(backwardConvCall("DepthwiseConv2dNativeBackpropFilter", {2, 5, 4, 2},
                                              {2, 3, 2, 6}, "filterShape", {3, 3, 2, 3}));
             calls.push_back(backwardConvCall("DepthwiseConv2dNativeBackpropInput", {2, 3, 2, 6},
                                              {3, 3, 2, 3}, "inputShape", {2, 5, 4, 2}));
             return calls;
           },
       .refusals = conv2dRefusalsOf(depthwiseConv2d, "depthwiseConv2d")},
      {.name = "conv3d",
       .calls = conv3dCalls,
       .refusals = {WEFT_REFUSAL(conv3d(ones({2, 2, 2, 2}), ones({1, 1, 1, 3, 1}), 1, "same"),
                                 "conv3d", "2 channels", "[1,1,1,3,1]")}},
      {.name = "conv2dTranspose",
       .calls = conv2dTransposeCalls,
       .refusals =
           {WEFT_REFUSAL(conv2dTranspose(ones({2, 2, 1}), ones({1, 1, 1, 1}), {5, 4, 1}, 2, 0),
                         "conv2dTranspose", "[1,3,2,1]", "[1,2,2,1]"),
            WEFT_REFUSAL(conv2dTranspose(ones({3, 3, 1}), ones({2, 2, 1, 1}), {5, 5, 1}, 2, 0),
                         "conv2dTranspose", "[1,2,2,1]", "[1,3,3,1]"),
            WEFT_REFUSAL(conv2dTranspose(ones({1, 1, 1}), ones({1, 1, 1, 1}), {1, 1, 1}, 1,
                                         {{0, 0}, {0, 0}, {0, 0}, {0, 2}}),
                         "conv2dTranspose", "only spatial axes", "0 and 2 for the channels"),
            WEFT_REFUSAL(conv2dTranspose(ones({2, 2, 1}), ones({1, 1, 1, 1}), {2, 2}, 1, 0),
                         "conv2dTranspose", "outputShape", "[2,2]")}},
      {.name = "conv3dTranspose",
       .calls =
           [] {
             return Calls{
                 {{floats({2, 2, 1, 2, 2}), floats({3, 2, 2, 1, 2})},
                  WEFT_CALL(conv3dTranspose(x[0], x[1], {2, 4, 2, 3, 1}, 2, "same")),
                  "tf.conv3dTranspose(...x, [2, 4, 2, 3, 1], 2, 'same')"},
                 {{floats({1, 2, 2, 1}), floats({2, 2, 1, 3, 1})},
                  WEFT_CALL(conv3dTranspose(x[0], x[1], {2, 3, 4, 3}, {1, 1, 3}, "valid")),
                  "tf.conv3dTranspose(...x, [2, 3, 4, 3], [1, 1, 3], 'valid')"},
             };
           },
       .refusals = {WEFT_REFUSAL(
           conv3dTranspose(ones({1, 1, 1, 1}), ones({1, 1, 1, 1, 1}), {1, -1, 1, 1}, 1, "same"),
           "conv3dTranspose", "negative")}},
      {.name = "separableConv2d",
       .calls = separableCalls,
       .refusals = {WEFT_REFUSAL(separableConv2d(ones({3, 3, 1}), ones({2, 2, 1, 2}),
                                                 ones({2, 1, 2, 1}), 1, 0),
                                 "separableConv2d", "[2,1,2,1]"),
                    WEFT_REFUSAL(separableConv2d(ones({3, 3, 1}), ones({2, 2, 1, 2}),
                                                 ones({1, 1, 1, 2}), 1, 0),
                                 "separableConv2d", "2 channels", "[1,1,1,2]"),
                    WEFT_REFUSAL(separableConv2d(ones({3, 3, 1}), ones({2, 2, 1, 2}),
                                                 ones({1, 1, 3, 1}), 1, 0),
                                 "separableConv2d", "2 channels", "[1,1,3,1]")}},
  };
}

const OpRows kConvRows(convRows);

}  // namespace
}  // namespace weft::test

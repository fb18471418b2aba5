#include "ops/nn/conv.h"

#include <weft/arrange.h>
#include <weft/conv.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <numeric>

#include "base/dtype.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

using ir::ConvKind;
using ir::ConvPart;
using ConvNames = ir::ConvParts<std::string_view>;

struct ConvKernel {
  std::string_view name;
  ConvKind kind;
};

constexpr std::array<ConvKernel, 9> kConvKernels{{
    {"Conv2D", {"conv2d", 2, ConvPart::y}},
    {"Conv2DBackpropInput", {"conv2dTranspose", 2, ConvPart::x}},
    {"Conv2DBackpropFilter", {"conv2d", 2, ConvPart::filter}},
    {"Conv3D", {"conv3d", 3, ConvPart::y}},
    {"Conv3DBackpropInputV2", {"conv3dTranspose", 3, ConvPart::x}},
    {"Conv3DBackpropFilterV2", {"conv3d", 3, ConvPart::filter}},
    {"DepthwiseConv2dNative", {"depthwiseConv2d", 2, ConvPart::y, true}},
    {"DepthwiseConv2dNativeBackpropInput", {"depthwiseConv2d", 2, ConvPart::x, true}},
    {"DepthwiseConv2dNativeBackpropFilter", {"depthwiseConv2d", 2, ConvPart::filter, true}},
}};

const ConvKind& convKindOf(std::string_view name) {
  return std::ranges::find(kConvKernels, name, &ConvKernel::name)->kind;
}

/// Moves the channels from the second axis to the last, or back.
Tensor moveConvChannels(const Tensor& x, bool toLast) {
  std::vector<int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, toLast ? order.begin() + 2 : order.end() - 1, order.end());
  return transpose(x, order);
}

Shape withConvChannels(Shape shape, std::initializer_list<int64_t> channels) {
  for (const int64_t length : channels) shape.append(length);
  return shape;
}

/// A transposed convolution ignores the end of a y that is too long.
Tensor padTo(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  std::vector<std::array<int64_t, 2>> margins(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) margins[axis][1] = shape[axis] - x.shape()[axis];
  return pad(x, margins);
}

/// The kernel for y is linear in x and in the filter, and the other two are its transposes. So the
/// gradient for any input is the kernel that gives that part, with dy in the place of the result.
Tensors convolutionGradient(const ConvNames& kernels, ConvPart result, const GradientCall& call) {
  const auto given = ir::convInputsFor(result);
  ir::ConvParts<Tensor> parts;
  parts[given[0]] = cast(call.inputs[0], DType::float32);
  parts[given[1]] = cast(call.inputs[1], DType::float32);
  parts[result] = call.dys[0];
  Attrs attrs = call.attrs;
  attrs.add({"inputShape", parts[ConvPart::x].shape()});
  attrs.add({"filterShape", parts[ConvPart::filter].shape()});
  Tensors gradients(2);
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!call.needed[i]) continue;
    const auto [first, second] = ir::convInputsFor(given[i]);
    gradients[i] = padTo(runKernel1(kernels[given[i]], {parts[first], parts[second]}, attrs),
                         call.inputs[i].shape());
  }
  return gradients;
}

void addConvGradients(const ConvNames& kernels) {
  for (const ConvPart part : {ConvPart::x, ConvPart::filter, ConvPart::y}) {
    addGradient(kernels[part], std::bind_front(convolutionGradient, kernels, part));
  }
}

Attrs convAttrs(const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return ops::windowAttrs(strides, pad, options.dilations, options.dimRoundingMode,
                          options.dataFormat);
}

Tensor runConvKernel(std::string_view name, const Tensor& x, const Tensor& filter,
                     const Attrs& attrs) {
  const ConvKind& kind = convKindOf(name);
  return ops::onBatch(kind.op, x, kind.rank, [&](const Tensor& batch) {
    return runKernel1(name, {batch, filter}, attrs);
  });
}

Tensor runTransposedConv(std::string_view name, const Tensor& x, const Tensor& filter,
                         const Shape& outputShape, Attrs attrs) {
  const ConvKind& kind = convKindOf(name);
  if (outputShape.rank() != x.rank()) {
    fail(kind.op, "outputShape {} must have the rank of x, whose shape is {}", outputShape,
         x.shape());
  }
  std::vector<int64_t> batched(outputShape.begin(), outputShape.end());
  if (x.rank() == kind.rank + 1) batched.insert(batched.begin(), 1);
  attrs.add({"inputShape", batched});
  return runConvKernel(name, x, filter, attrs);
}

}  // namespace

Tensor ops::convolve(const ConvKind& kind, Tensors inputs, Attrs attrs) {
  const auto given = ir::convInputsFor(kind.result);
  for (size_t i = 0; i < given.size(); ++i) {
    constexpr ir::ConvParts<std::string_view> kArguments{"x", "filter", "dy"};
    const DType dtype = TensorAccess::node(kind.op, inputs[i])->dtype();
    // As in tfjs, the others take integers too.
    if (!isReal(dtype) || (kind.result == ConvPart::y && kind.rank < 3)) {
      expectDType(kind.op, kArguments[given[i]], dtype, DType::float32);
    }
    inputs[i] = cast(inputs[i], DType::float32);
  }
  const auto [shapes, window] = ir::ConvGeometry(kind, inputs[0].shape(), inputs[1].shape(), attrs);

  if (window.channelsFirst) {
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i] != ConvPart::filter) inputs[i] = moveConvChannels(inputs[i], true);
    }
    attrs.add({"dataFormat", "NHWC"});
    if (!attrs.isText("pad") && std::ssize(attrs.numbers("pad")) > int64_t{2} * kind.rank) {
      const std::vector<double> pad = attrs.numbers("pad");
      attrs.add({"pad", std::vector(pad.begin() + 4, pad.end())});
    }
  }
  Shape image{window.batch};
  for (int i = 3 - kind.rank; i < 3; ++i) image.append(window.axes[i].input);

  // A multiplier becomes so many copies of each channel.
  const Shape& filter = shapes[ConvPart::filter];
  const int64_t copies = kind.isDepthwise ? filter[kind.rank + 1] : 1;
  const int64_t channels = window.channels * copies;
  const Shape plainX = withConvChannels(image, {channels});
  const Shape plainFilter =
      copies == 1 ? filter : withConvChannels(std::span(filter.begin(), kind.rank), {channels, 1});
  const Shape copiedX = withConvChannels(image, {window.channels, copies});
  if (copies != 1 && given[0] == ConvPart::x) {
    inputs[0] = reshape(broadcastTo(expandDims(inputs[0], -1), copiedX), plainX);
  }
  if (copies != 1 && given[1] == ConvPart::filter) inputs[1] = reshape(inputs[1], plainFilter);

  attrs.add({"depthwise", kind.isDepthwise});
  if (kind.result == ConvPart::x) attrs.add({"inputShape", plainX});
  if (kind.result == ConvPart::filter) attrs.add({"filterShape", plainFilter});
  Tensor result = runKernel1(ir::Convolution::kNames[kind.result], inputs, attrs);
  if (kind.result == ConvPart::filter) return reshape(result, filter);
  if (kind.result == ConvPart::x && copies != 1) result = sum(reshape(result, copiedX), -1);
  return window.channelsFirst ? moveConvChannels(result, false) : result;
}

Tensor conv1d(const Tensor& x, const Tensor& filter, int64_t stride, const Padding& pad,
              const ConvOptions& options) {
  Attrs attrs = convAttrs(stride, pad, options);
  // tfjs takes the pairs for an image of height 1.
  const auto* pairs = std::get_if<Padding::Pairs>(&pad.value());
  if (pairs != nullptr && pairs->size() == 4 && (*pairs)[1] == std::array<int64_t, 2>{}) {
    attrs = convAttrs(stride, {(*pairs)[0], (*pairs)[2], (*pairs)[3]}, options);
  }
  return ops::onBatch("conv1d", x, 1, [&](const Tensor& batch) {
    return ops::convolve({"conv1d", 1, ConvPart::y}, {batch, filter}, attrs);
  });
}

Tensor conv2d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
              const ConvOptions& options) {
  return runConvKernel("Conv2D", x, filter, convAttrs(strides, pad, options));
}

Tensor conv3d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
              const ConvOptions& options) {
  return runConvKernel("Conv3D", x, filter, convAttrs(strides, pad, options));
}

Tensor conv2dTranspose(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                       const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return runTransposedConv("Conv2DBackpropInput", x, filter, outputShape,
                           convAttrs(strides, pad, options));
}

Tensor conv3dTranspose(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                       const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return runTransposedConv("Conv3DBackpropInputV2", x, filter, outputShape,
                           convAttrs(strides, pad, options));
}

Tensor depthwiseConv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                       const Padding& pad, const ConvOptions& options) {
  return runConvKernel("DepthwiseConv2dNative", x, filter, convAttrs(strides, pad, options));
}

Tensor separableConv2d(const Tensor& x, const Tensor& depthwiseFilter,
                       const Tensor& pointwiseFilter, const Spatial& strides, const Padding& pad,
                       const ConvOptions& options) {
  constexpr std::string_view kOp = "separableConv2d";
  const Shape& pointwise = pointwiseFilter.shape();
  if (pointwise.rank() != 4 || pointwise.elements(0, 2) != 1) {
    fail(kOp, "the pointwise filter must have a shape [1,1,in,out], but has {}", pointwise);
  }
  return ops::onBatch(kOp, x, 2, [&](const Tensor& batch) {
    const Tensor spread = ops::convolve({kOp, 2, ConvPart::y, true}, {batch, depthwiseFilter},
                                        convAttrs(strides, pad, options));
    return ops::convolve({kOp, 2, ConvPart::y}, {spread, pointwiseFilter},
                         convAttrs(1, "valid", {.dataFormat = options.dataFormat}));
  });
}

void registerConvOps() {
  for (const ConvKernel& each : kConvKernels) {
    addComposedKernel(each.name, [kind = each.kind](const Tensors& inputs, const Attrs& attrs) {
      return Tensors{ops::convolve(kind, expectInputs(kind.op, inputs, 2), attrs)};
    });
  }
  addConvGradients(ir::Convolution::kNames);
  // With rules of their own, these need not be run again for a tape that didn't see their parts.
  addConvGradients({"Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D"});
  addConvGradients({"Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D"});
  addConvGradients({"DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter",
                    "DepthwiseConv2dNative"});
}

}  // namespace weft

#include "ops/nn/conv.h"

#include <weft/arrange.h>
#include <weft/conv.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <numeric>

#include "base/dtype.h"
#include "eager/node.h"
#include "ir/arguments.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

using ir::ConvPart;
using ForwardConv = ir::Convolution<ConvPart::y>;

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

/// Moves the channels of the inputs to the end, and makes so many copies of each for a multiplier.
template <ConvPart kResult>
Tensor convolveRearranged(ir::Convolution<kResult> op, Tensors inputs, const Shape& filter) {
  constexpr auto kGiven = ir::convInputsFor(kResult);
  const ir::Window window =
      ir::ConvPlan(op, op.kind, kResult, inputs[0].shape(), inputs[1].shape()).window;
  if (window.channelsFirst) {
    for (size_t i = 0; i < kGiven.size(); ++i) {
      if (kGiven[i] != ConvPart::filter) inputs[i] = moveConvChannels(inputs[i], true);
    }
    op.dataFormat = DataFormat::channelsLast;
    const std::span<const int64_t> pad = op.pad.amounts;
    if (std::ssize(pad) > int64_t{2} * window.rank) op.pad.amounts = pad.subspan(4);
  }
  Shape image{window.batch};
  for (int i = 3 - window.rank; i < 3; ++i) image.append(window.axes[i].input);

  const int64_t copies = op.kind.depthwise ? filter[-1] : 1;
  const int64_t channels = window.channels * copies;
  const Shape copiedX = withConvChannels(image, {window.channels, copies});
  op.inputShape = withConvChannels(image, {channels});
  if (copies != 1) {
    op.filterShape = withConvChannels(std::span(filter.begin(), window.rank), {channels, 1});
    if (kGiven[0] == ConvPart::x) {
      inputs[0] = reshape(broadcastTo(expandDims(inputs[0], -1), copiedX), *op.inputShape);
    }
    if (kGiven[1] == ConvPart::filter) inputs[1] = reshape(inputs[1], *op.filterShape);
  }

  Tensor result = apply(op, inputs);
  if (kResult == ConvPart::filter) return reshape(result, filter);
  if (kResult == ConvPart::x && copies != 1) result = sum(reshape(result, copiedX), -1);
  return window.channelsFirst ? moveConvChannels(result, false) : result;
}

/// The kernel for y is linear in x and in the filter, and the other two are its transposes. So the
/// gradient for any input is the kernel that gives that part, with dy in the place of the result.
template <template <ConvPart> class Def, ConvPart kResult>
Tensors convolutionGradient(Def<kResult> op, const Backward& call) {
  constexpr auto kGiven = ir::convInputsFor(kResult);
  ir::ConvParts<Tensor> parts;
  parts[kResult] = call.dys[0];
  for (const size_t i : {0, 1}) parts[kGiven[i]] = cast(call.inputs[i], call.dys[0].dtype());
  op.inputShape = parts[ConvPart::x].shape();
  op.filterShape = parts[ConvPart::filter].shape();
  const auto giving = [&](ir::OpRef other, ConvPart part) {
    const auto [first, second] = ir::convInputsFor(part);
    Tensors inputs{parts[first], parts[second]};
    inputs.resize(other.schema().count);
    return apply(other, inputs);
  };
  Tensors gradients(call.inputs.size());
  if (call.needed[0]) gradients[0] = giving(Def<kGiven[0]>{op}, kGiven[0]);
  if (call.needed[1]) gradients[1] = giving(Def<kGiven[1]>{op}, kGiven[1]);
  return gradients;
}

template <ConvPart kResult>
Tensors plainConvGradient(const ir::Convolution<kResult>& op, const Backward& call) {
  if (std::any_of(call.inputs.begin() + ir::kBias, call.inputs.end(),
                  std::mem_fn(&Tensor::defined)) ||
      op.epilogue.low || op.epilogue.high || op.epilogue.program) {
    fail("Convolution", "it has no gradient with an epilogue; FusedConv2D has one");
  }
  return convolutionGradient<ir::Convolution, kResult>(op, call);
}

template <const ir::ConvFamily& kFamily>
struct ConvKernels {
  template <ConvPart kResult>
  using Def = ir::ComposedConv<kFamily, kResult>;

  /// With gradients of their own, they need not be run again for a tape that didn't see their
  /// parts.
  template <ConvPart kResult>
  static void add() {
    addComposed<Def<kResult>>([](const Def<kResult>& op, TensorSpan inputs) {
      return ops::convolve(ir::Convolution<kResult>{{op, Def<kResult>::kKind}}, inputs);
    });
    addGradient<Def<kResult>>(convolutionGradient<Def, kResult>);
  }

  static void addAll() {
    add<ConvPart::x>();
    add<ConvPart::filter>();
    add<ConvPart::y>();
  }
};

ir::Conv convOf(const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return {
      ops::slidingOf(strides, pad, options.dilations, options.dimRoundingMode, options.dataFormat)};
}

template <const ir::ConvFamily& kFamily, ConvPart kResult = ConvPart::y>
Tensor applyConv(const Tensor& x, const Tensor& filter, const ir::Conv& conv) {
  const ir::ComposedConv<kFamily, kResult> op{conv};
  return ops::onBatch(op.kKind.op, x, op.kKind.rank, [&](const Tensor& batch) {
    return apply(op, {batch, filter});
  });
}

template <const ir::ConvFamily& kFamily>
Tensor applyTransposedConv(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                           ir::Conv conv) {
  if (outputShape.rank() != x.rank()) {
    fail(kFamily.transposeOp, "outputShape {} must have the rank of x, whose shape is {}",
         outputShape, x.shape());
  }
  conv.inputShape = x.rank() == kFamily.kind.rank + 1 ? Shape{1} : Shape();
  for (const int64_t length : outputShape) conv.inputShape->append(length);
  return applyConv<kFamily, ConvPart::x>(x, filter, conv);
}

}  // namespace

template <ConvPart kResult>
Tensor ops::convolve(const ir::Convolution<kResult>& op, TensorSpan inputs) {
  constexpr auto kGiven = ir::convInputsFor(kResult);
  const DType common = promote(promote(inputs[0].dtype(), inputs[1].dtype()), DType::float32);
  bool needsCast = false;
  for (size_t i = 0; i < kGiven.size(); ++i) {
    constexpr ir::ConvParts<std::string_view> kArguments{"x", "filter", "dy"};
    const DType dtype = TensorAccess::node(op.kind.op, inputs[i])->dtype();
    // As in tfjs, the others take integers too.
    if (!isReal(dtype) || (kResult == ConvPart::y && op.kind.rank < 3)) {
      expectFloating(op.kind.op, kArguments[kGiven[i]], dtype);
    }
    needsCast |= dtype != common;
  }
  const Shape& filter =
      kResult == ConvPart::filter && op.filterShape ? *op.filterShape : inputs[1].shape();
  const bool isPlain =
      !op.channelsFirst() && (!op.kind.depthwise || filter.empty() || filter[-1] == 1);
  constexpr size_t kInputs = kResult == ConvPart::y ? ir::kScales : ir::kBias;
  if (isPlain && !needsCast && inputs.size() == kInputs) return apply(op, inputs);

  Tensors all = inputs.toList();
  all.resize(kInputs);
  for (const size_t i : {0, 1}) all[i] = cast(all[i], common);
  return isPlain ? apply(op, all) : convolveRearranged(op, std::move(all), filter);
}

template Tensor ops::convolve(const ForwardConv& op, TensorSpan inputs);

Tensor conv1d(const Tensor& x, const Tensor& filter, int64_t stride, const Padding& pad,
              const ConvOptions& options) {
  ForwardConv op{{convOf(stride, pad, options), {"conv1d", 1}}};
  // tfjs takes the pairs for an image of height 1.
  if (auto& all = op.pad.amounts; all.size() == 8 && all[2] == 0 && all[3] == 0) {
    all = {all[0], all[1], all[4], all[5], all[6], all[7]};
  }
  return ops::onBatch("conv1d", x, 1, [&](const Tensor& batch) {
    return ops::convolve(op, {batch, filter});
  });
}

Tensor conv2d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
              const ConvOptions& options) {
  return applyConv<ir::kConv2d>(x, filter, convOf(strides, pad, options));
}

Tensor conv3d(const Tensor& x, const Tensor& filter, const Spatial& strides, const Padding& pad,
              const ConvOptions& options) {
  return applyConv<ir::kConv3d>(x, filter, convOf(strides, pad, options));
}

Tensor conv2dTranspose(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                       const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return applyTransposedConv<ir::kConv2d>(x, filter, outputShape, convOf(strides, pad, options));
}

Tensor conv3dTranspose(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                       const Spatial& strides, const Padding& pad, const ConvOptions& options) {
  return applyTransposedConv<ir::kConv3d>(x, filter, outputShape, convOf(strides, pad, options));
}

Tensor depthwiseConv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                       const Padding& pad, const ConvOptions& options) {
  return applyConv<ir::kDepthwiseConv2d>(x, filter, convOf(strides, pad, options));
}

Tensor separableConv2d(const Tensor& x, const Tensor& depthwiseFilter,
                       const Tensor& pointwiseFilter, const Spatial& strides, const Padding& pad,
                       const ConvOptions& options) {
  constexpr std::string_view kOp = "separableConv2d";
  const Shape& pointwise = pointwiseFilter.shape();
  if (pointwise.rank() != 4 || pointwise.elements(0, 2) != 1) {
    fail(kOp, "the pointwise filter must have a shape [1,1,in,out], but has {}", pointwise);
  }
  const ForwardConv spread{{convOf(strides, pad, options), {kOp, 2, true}}};
  const ForwardConv mix{{convOf(1, "valid", {.dataFormat = options.dataFormat}),
                         {.op = kOp, .rank = 2, .takesGroups = false}}};
  return ops::onBatch(kOp, x, 2, [&](const Tensor& batch) {
    return ops::convolve(mix, {ops::convolve(spread, {batch, depthwiseFilter}), pointwiseFilter});
  });
}

void registerConvOps() {
  addGradient<ir::Convolution<ConvPart::x>>(plainConvGradient<ConvPart::x>);
  addGradient<ir::Convolution<ConvPart::filter>>(plainConvGradient<ConvPart::filter>);
  addGradient<ForwardConv>(plainConvGradient<ConvPart::y>);
  ConvKernels<ir::kConv2d>::addAll();
  ConvKernels<ir::kConv3d>::addAll();
  ConvKernels<ir::kDepthwiseConv2d>::addAll();
}

}  // namespace weft

// Convolutions and their gradients. A convolution ties three tensors together, and each of its
// kernels computes one of them from the other two.
#pragma once

#include "ir/linalg/epilogue.h"
#include "ir/nn/window.h"

namespace weft::ir {

/// The input, the filter [...window, inChannels / groups, outChannels] and the output; or their
/// gradients.
enum class ConvPart { x, filter, y };

/// The inputs of the kernel that gives this part, in tfjs's order.
constexpr std::array<ConvPart, 2> convInputsFor(ConvPart result) {
  return {result == ConvPart::x ? ConvPart::y : ConvPart::x,
          result == ConvPart::filter ? ConvPart::y : ConvPart::filter};
}

/// One value for each part.
template <class T>
struct ConvParts {
  constexpr T& operator[](ConvPart part) { return values[static_cast<size_t>(part)]; }
  constexpr const T& operator[](ConvPart part) const { return values[static_cast<size_t>(part)]; }

  std::array<T, 3> values;
};

/// The parameters of every convolution. A part that is the result needs its shape, unless it is y.
struct Conv : Sliding {
  std::optional<Shape> inputShape = {};
  std::optional<Shape> filterShape = {};
  WEFT_SLIDING_FIELDS(inputShape, filterShape)
};

struct ConvKind {
  std::string_view op = "conv";  ///< Its name in errors.
  int rank = 0;                  ///< The number of spatial axes, or 0 for as many as x has.
  /// Whether each input channel makes output channels of its own, as many as the filter's last
  /// axis is long.
  bool depthwise = false;
  bool takesGroups = true;
};

struct ConvPlan {
  /// Checks that the shapes of all three parts agree.
  ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& first,
           const Shape& second);

  ConvPart part;  ///< The one that is the result.
  bool isDepthwise;
  bool hasEmptyInput = false;
  Window window;
  int64_t outChannels;
  /// Both kinds of channel are split into so many, and each group sees only its own. It is 1 if the
  /// convolution is depthwise, or has nothing to sum.
  int64_t groups = 1;
  TensorType result;
  EpiloguePlan epilogue;

 private:
  ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& x,
           const Shape& filter, const Shape& y);
};

struct PlainConv : Conv {
  ConvKind kind = {};
  EpilogueParameters epilogue = {};
  WEFT_SLIDING_FIELDS(inputShape, filterShape, kind.depthwise, epilogue.low, epilogue.high)

  ConvPlan plan(ConvPart result, Types inputs) const;
};

/// The form that backends compute: floats of one dtype, 1 to 3 spatial axes, the channels last and,
/// if it is depthwise, one output channel for each input channel. A y or an x of float32 may
/// have an epilogue.
template <ConvPart kResult>
struct Convolution : PlainConv {
  static constexpr Schema kSchema =
      ConvParts<Schema>{{{{"ConvolutionInputGrad", "conv", "dy filter ...more*?"},
                          {"ConvolutionFilterGrad", "conv", "x dy"},
                          {"Convolution", "conv", "x filter bias? slopes? ...more*?"}}}}[kResult];
  ConvPlan infer(Types inputs) const { return plan(kResult, inputs); }
};

/// Three of tfjs's kernels, which are composed from that form.
struct ConvFamily {
  ConvParts<std::string_view> names;
  ConvKind kind;
  std::string_view transposeOp;
};

inline constexpr ConvFamily kConv2d{
    {{"Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D"}}, {"conv2d", 2}, "conv2dTranspose"};
inline constexpr ConvFamily kConv3d{{{"Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D"}},
                                    {"conv3d", 3},
                                    "conv3dTranspose"};
inline constexpr ConvFamily kDepthwiseConv2d{
    {{"DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter",
      "DepthwiseConv2dNative"}},
    {"depthwiseConv2d", 2, true},
    "depthwiseConv2d"};

template <const ConvFamily& kFamily, ConvPart kResult>
struct ComposedConv : Conv {
  static constexpr ConvKind kKind{kResult == ConvPart::x ? kFamily.transposeOp : kFamily.kind.op,
                                  kFamily.kind.rank, kFamily.kind.depthwise};
  static constexpr Schema kSchema{
      kFamily.names[kResult], kKind.op,
      ConvParts<std::string_view>{{"dy filter", "x dy", "x filter"}}[kResult]};
};

}  // namespace weft::ir

// Convolutions and their gradients. A convolution ties three tensors together, and each of its
// kernels computes one of them from the other two.
#pragma once

#include "ir/linalg/epilogue.h"
#include "ir/nn/window.h"

namespace weft::ir {

/// The input, the filter [...window, inChannels, outChannels] and the output; or their gradients.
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

struct ConvKind {
  std::string_view op;  ///< Its name in errors.
  int rank;             ///< The number of spatial axes.
  ConvPart result;
  /// Whether each input channel makes output channels of its own, as many as the filter's last
  /// axis is long.
  bool isDepthwise = false;
};

/// The shapes of all three parts, once they agree. Attributes: those of a `Window`, and
/// `inputShape` or `filterShape` if that part is the result. A given y must have just the shape
/// that convolving x with the filter gives.
struct ConvGeometry {
  ConvGeometry(const ConvKind& kind, const Shape& first, const Shape& second, const Attrs& attrs);

  ConvParts<Shape> shapes;
  Window window;
};

/// The form that backends compute: float32, 1 to 3 spatial axes, the channels last and, with the
/// attribute `depthwise`, one output channel for each input channel. tfjs's kernels are composed
/// from these three. The one that gives y may also take an `Epilogue`.
struct Convolution : ConvGeometry {
  static constexpr ConvParts<std::string_view> kNames{"ConvolutionInputGrad",
                                                      "ConvolutionFilterGrad", "Convolution"};
  Convolution(ConvPart part, const Arrays& inputs, const Attrs& attrs);

  ConvPart result;
  bool isDepthwise;
  Shape shape;
  Epilogue epilogue;
};

template <ConvPart kResult>
struct ConvolutionFor : Convolution {
  static constexpr std::string_view kName = kNames[kResult];
  ConvolutionFor(const Arrays& inputs, const Attrs& attrs) : Convolution(kResult, inputs, attrs) {}
};

}  // namespace weft::ir

#include "ir/nn/conv.h"

#include "ir/arguments.h"

namespace weft::ir {
namespace {

ConvParts<Shape> givenConvShapes(const ConvKind& kind, const Shape& first, const Shape& second,
                                 const Attrs& attrs) {
  ConvParts<Shape> shapes;
  const auto [firstPart, secondPart] = convInputsFor(kind.result);
  shapes[firstPart] = first;
  shapes[secondPart] = second;
  if (kind.result != ConvPart::y) {
    const bool isInput = kind.result == ConvPart::x;
    shapes[kind.result] = attrs.integers(isInput ? "inputShape" : "filterShape");
  }
  expectRank(kind.op, "filter", shapes[ConvPart::filter], kind.rank + 2);
  checkedSize(kind.op, shapes[ConvPart::filter]);
  return shapes;
}

ConvGeometry plainConvGeometry(ConvPart result, const Arrays& inputs, const Attrs& attrs) {
  if (result != ConvPart::y || inputs.size() != 4) expectInputs("conv", inputs, 2);
  for (const Array& input : inputs) expectDType("conv", "input", input.dtype(), DType::float32);
  const int rank = std::clamp(inputs[0].shape.rank() - 2, 1, 3);
  return {{"conv", rank, result, attrs.flag("depthwise")}, inputs[0].shape, inputs[1].shape, attrs};
}

}  // namespace

ConvGeometry::ConvGeometry(const ConvKind& kind, const Shape& first, const Shape& second,
                           const Attrs& attrs)
    : shapes(givenConvShapes(kind, first, second, attrs)),
      window(kind.op, kind.rank, shapes[ConvPart::x],
             {shapes[ConvPart::filter].begin(), static_cast<size_t>(kind.rank)}, attrs) {
  const Shape& x = shapes[ConvPart::x];
  const Shape& filter = shapes[ConvPart::filter];
  if (window.channels != filter[kind.rank]) {
    fail(kind.op, "shape {} has {} channels, but the filter of shape {} is for {}", x,
         window.channels, filter, filter[kind.rank]);
  }
  const int64_t outChannels = filter[kind.rank + 1] * (kind.isDepthwise ? window.channels : 1);
  const Shape y = window.outputShape(kind.op, outChannels);
  const Shape& given = shapes[ConvPart::y];
  if (kind.result != ConvPart::y && given != y) {
    fail(kind.op, "convolving shape {} with the filter of shape {} gives {}, not the given {}", x,
         filter, y, given);
  }
  shapes[ConvPart::y] = y;
}

Convolution::Convolution(ConvPart part, const Arrays& inputs, const Attrs& attrs)
    : ConvGeometry(plainConvGeometry(part, inputs, attrs)),
      result(part),
      isDepthwise(attrs.flag("depthwise")),
      shape(shapes[part]) {
  const int last = window.rank + 1;
  if (window.channelsFirst) fail("conv", "the channels must be last");
  if (isDepthwise && shapes[ConvPart::filter][last] != 1) {
    fail("conv", "the depthwise filter's shape {} must end in 1", shapes[ConvPart::filter]);
  }
  if (inputs.size() > 2) epilogue = Epilogue("conv", inputs, attrs, shape[last]);
}

}  // namespace weft::ir

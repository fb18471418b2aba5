#include "ir/nn/conv.h"

#include "ir/arguments.h"

namespace weft::ir {
namespace {

const Shape& shapeAsked(const std::optional<Shape>& shape, std::string_view name) {
  if (!shape) fail("runKernel", "attribute '{}' must be given", name);
  return *shape;
}

Window convWindow(const Conv& conv, const ConvKind& kind, const Shape& x, const Shape& filter) {
  const int rank = kind.rank > 0 ? kind.rank : std::clamp(x.rank() - 2, 1, 3);
  expectRank(kind.op, "filter", filter, rank + 2);
  checkedSize(kind.op, filter);
  return {kind.op, rank, x, {filter.begin(), static_cast<size_t>(rank)}, conv};
}

}  // namespace

ConvPlan::ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& first,
                   const Shape& second)
    : ConvPlan(conv, kind, given,
               given == ConvPart::x ? shapeAsked(conv.inputShape, "inputShape") : first,
               given == ConvPart::filter ? shapeAsked(conv.filterShape, "filterShape") : second,
               given == ConvPart::x ? first : second) {
  hasEmptyInput = first.elements() == 0 || second.elements() == 0;
}

ConvPlan::ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& x,
                   const Shape& filter, const Shape& y)
    : part(given), isDepthwise(kind.depthwise), window(convWindow(conv, kind, x, filter)) {
  if (window.channels != filter[-2]) {
    fail(kind.op, "shape {} has {} channels, but the filter of shape {} is for {}", x,
         window.channels, filter, filter[-2]);
  }
  outChannels = filter[-1] * (isDepthwise ? window.channels : 1);
  result.shape = window.outputShape(kind.op, outChannels);
  if (part == ConvPart::y) return;
  if (y != result.shape) {
    fail(kind.op, "convolving shape {} with the filter of shape {} gives {}, not the given {}", x,
         filter, result.shape, y);
  }
  result.shape = part == ConvPart::x ? x : filter;
}

ConvPlan PlainConv::plan(ConvPart result, Types inputs) const {
  for (const TensorType& input : inputs) expectDType(kind.op, "input", input.dtype, DType::float32);
  ConvPlan plan(*this, kind, result, inputs[0].shape, inputs[1].shape);
  if (channelsFirst()) fail(kind.op, "the channels must be last");
  const Shape& filter = result == ConvPart::filter ? plan.result.shape : inputs[1].shape;
  if (kind.depthwise && filter[-1] != 1) {
    fail(kind.op, "the depthwise filter's shape {} must end in 1", filter);
  }
  if (result == ConvPart::y) plan.epilogue = epilogue.plan(kind.op, inputs, plan.outChannels);
  return plan;
}

}  // namespace weft::ir

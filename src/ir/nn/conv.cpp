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

/// For an x that has other channels than the filter.
int64_t groupsOf(const ConvKind& kind, const Shape& x, int64_t channels, const Shape& filter) {
  if (kind.depthwise || !kind.takesGroups || filter[-2] == 0 || channels == 0 ||
      channels % filter[-2] != 0) {
    fail(kind.op, "shape {} has {} channels, but the filter of shape {} is for {}", x, channels,
         filter, filter[-2]);
  }
  const int64_t groups = channels / filter[-2];
  if (filter[-1] % groups != 0) {
    fail(kind.op,
         "shape {} has {} channels, but the filter of shape {} is for {}, and its {} output "
         "channels can't be split into {} groups",
         x, channels, filter, filter[-2], filter[-1], groups);
  }
  return groups;
}

}  // namespace

ConvPlan::ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& first,
                   const Shape& second)
    : ConvPlan(conv, kind, given,
               given == ConvPart::x ? shapeAsked(conv.inputShape, "inputShape") : first,
               given == ConvPart::filter ? shapeAsked(conv.filterShape, "filterShape") : second,
               given == ConvPart::x ? first : second) {
  hasEmptyInput = first.elements() == 0 || second.elements() == 0;
  if (hasEmptyInput) groups = 1;
}

ConvPlan::ConvPlan(const Conv& conv, const ConvKind& kind, ConvPart given, const Shape& x,
                   const Shape& filter, const Shape& y)
    : part(given), isDepthwise(kind.depthwise), window(convWindow(conv, kind, x, filter)) {
  outChannels = filter[-1] * (isDepthwise ? filter[-2] : 1);
  if (window.channels != filter[-2]) {
    groups = groupsOf(kind, x, window.channels, filter);
    // The filter then lies in memory as a depthwise one does.
    isDepthwise = groups == window.channels && groups == outChannels;
    if (isDepthwise) groups = 1;
  }
  result.shape = window.outputShape(kind.op, outChannels);
  if (part == ConvPart::y) return;
  if (y != result.shape) {
    fail(kind.op, "convolving shape {} with the filter of shape {} gives {}, not the given {}", x,
         filter, result.shape, y);
  }
  result.shape = part == ConvPart::x ? x : filter;
}

ConvPlan PlainConv::plan(ConvPart result, Types inputs) const {
  const DType dtype = inputs[0].dtype;
  expectFloating(kind.op, "input", dtype);
  expectDType(kind.op, "input", inputs[1].dtype, dtype);
  ConvPlan plan(*this, kind, result, inputs[0].shape, inputs[1].shape);
  plan.result.dtype = dtype;
  if (channelsFirst()) fail(kind.op, "the channels must be last");
  const Shape& filter = result == ConvPart::filter ? plan.result.shape : inputs[1].shape;
  if (kind.depthwise && filter[-1] != 1) {
    fail(kind.op, "the depthwise filter's shape {} must end in 1", filter);
  }
  if (result != ConvPart::filter) plan.epilogue = epilogue.plan(kind.op, inputs, plan.result.shape);
  if (!plan.epilogue.isEmpty()) expectDType(kind.op, "input", dtype, DType::float32);
  return plan;
}

}  // namespace weft::ir

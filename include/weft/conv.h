// Convolutions on float32. x is [batch, ...spatial axes, channels], and may lack the batch axis.
// A filter is [...window, inChannels, outChannels]. Strides and dilations may be combined.
#pragma once

#include <weft/tensor.h>
#include <weft/window.h>

namespace weft {

#include <weft/ops/conv.def>

/// tfjs takes the options of these two one by one in another order than their struct's.
Tensor conv2dTranspose(const Tensor& x, const Tensor& filter, const Shape& outputShape,
                       const Spatial& strides, const Padding& pad,
                       const std::convertible_to<Choice<RoundingMode>> auto& dimRoundingMode) {
  return x.conv2dTranspose(filter, outputShape, strides, pad, dimRoundingMode);
}
template <class = void>
Tensor separableConv2d(const Tensor& x, const Tensor& depthwiseFilter,
                       const Tensor& pointwiseFilter, const Spatial& strides, const Padding& pad,
                       const Spatial& dilation,
                       Choice<DataFormat> dataFormat = DataFormat::channelsLast) {
  return x.separableConv2d(depthwiseFilter, pointwiseFilter, strides, pad, dilation, dataFormat);
}

}  // namespace weft

// What the ops with a sliding window share.
#pragma once

#include <weft/kernel.h>
#include <weft/window.h>

namespace weft::ops {

/// The attributes that `ir::Window` reads.
Attrs windowAttrs(const Spatial& strides, const Padding& pad, const Spatial& dilations = 1,
                  Choice<RoundingMode> rounding = RoundingMode::floor,
                  Choice<DataFormat> format = DataFormat::channelsLast);

/// The result of `op` on a batch. An x with no batch axis goes in as a batch of one, and the result
/// then has none either.
Tensor onBatch(std::string_view name, const Tensor& x, int spatialRank,
               const std::function<Tensor(const Tensor& batch)>& op);

}  // namespace weft::ops

// What the ops with a sliding window share.
#pragma once

#include "ir/nn/window.h"

namespace weft::ops {

/// The parameters of a window, from a public function's arguments.
ir::Sliding slidingOf(const Spatial& strides, const Padding& pad,
                      std::span<const int64_t> dilations,
                      RoundingMode rounding = RoundingMode::floor,
                      DataFormat format = DataFormat::channelsLast);

/// The result of `op` on a batch. An x with no batch axis goes in as a batch of one, and the result
/// then has none either.
Tensor onBatch(std::string_view name, const Tensor& x, int spatialRank,
               const std::function<Tensor(const Tensor& batch)>& op);

}  // namespace weft::ops

// What the ops with a sliding window share.
#pragma once

#include <weft/arrange.h>

#include "ir/nn/window.h"

namespace weft::ops {

/// The parameters of a window, from a public function's arguments.
ir::Sliding slidingOf(const Spatial& strides, const Padding& pad,
                      std::span<const int64_t> dilations,
                      RoundingMode rounding = RoundingMode::floor,
                      DataFormat format = DataFormat::channelsLast);

/// Throws unless x is a batch or one item of it.
bool hasBatchAxis(std::string_view name, const Tensor& x, int spatialRank);

/// The result of `op` on a batch. An x with no batch axis goes in as a batch of one, and the result
/// then has none either.
template <class Op>
Tensor onBatch(std::string_view name, const Tensor& x, int spatialRank, const Op& op) {
  return hasBatchAxis(name, x, spatialRank) ? op(x) : squeeze(op(expandDims(x)), 0);
}

}  // namespace weft::ops

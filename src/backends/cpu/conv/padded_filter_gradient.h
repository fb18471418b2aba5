#pragma once

#include <cmath>
#include <utility>

#include "backends/cpu/conv/pieces.h"
#include "backends/cpu/gemm/contraction.h"
#include "base/threads/pool.h"

namespace weft::cpu {

/// Where padding makes each tap a piece, a filter's gradient with few input channels has too few
/// rows for a tile. Stored padding makes it one piece, and is harmless unless dy isn't finite.
class PaddedFilterGradient {
 public:
  /// The same convolution of an x that has its padding, if that is a gain.
  static std::optional<ir::ConvPlan> planFor(const ir::ConvPlan& conv) {
    if (conv.part != ir::ConvPart::filter || conv.isDepthwise || conv.hasEmptyInput ||
        conv.window.channels >= conv.groups * kTileRowsMultiple) {
      return std::nullopt;
    }
    std::optional<ir::ConvPlan> padded = conv;
    bool isPadded = false;
    for (ir::WindowAxis& axis : padded->window.axes) {
      const int64_t after =
          std::max<int64_t>(axis.source(axis.output - 1, axis.size - 1) + 1 - axis.input, 0);
      if (axis.before + after > axis.input / 2) return std::nullopt;
      isPadded = isPadded || axis.before + after > 0;
      axis.input += std::exchange(axis.before, 0) + after;
    }
    return isPadded ? padded : std::nullopt;
  }

  PaddedFilterGradient(const ir::Window& window, const ir::ConvPlan& padded, const KnownWeights& dy)
      : window_(window),
        layout_(padded.window, ir::ConvPart::x, window.channels),
        xBytes_(paddedBytes(window.batch * layout_.whole * sizeof(float))),
        contraction_(contractionOf(padded), dy) {}

  size_t scratchBytes() const { return xBytes_ + contraction_.scratchBytes(); }

  /// Returns whether all the sums are finite.
  bool run(const float* x, const float* dy, std::span<float> sums, void* scratch) const {
    auto* const padded = static_cast<float*>(scratch);
    const int64_t pitch = layout_.pitch[1];
    parallelFor(window_.batch * layout_.whole / pitch, pitch, [&](int64_t begin, int64_t end) {
      std::fill(padded + begin * pitch, padded + end * pitch, 0.0F);
      for (int64_t row = begin; row < end; ++row) copyRow(x, row, padded + row * pitch);
    });
    contraction_.run(padded, dy, {}, sums.data(), padded + xBytes_ / sizeof(float));
    return std::ranges::all_of(sums, [](float sum) { return std::isfinite(sum); });
  }

 private:
  /// Copies what x has of a row of the padded batch.
  void copyRow(const float* x, int64_t row, float* to) const {
    const auto& [deep, down, across] = window_.axes;
    const int64_t at = row * layout_.pitch[1];
    const int64_t z = at % layout_.whole / layout_.pitch[0] - deep.before;
    const int64_t y = at % layout_.pitch[0] / layout_.pitch[1] - down.before;
    if (z < 0 || z >= deep.input || y < 0 || y >= down.input) return;
    const int64_t length = across.input * window_.channels;
    std::copy_n(x + ((at / layout_.whole * deep.input + z) * down.input + y) * length, length,
                to + across.before * window_.channels);
  }

  const ir::Window& window_;
  ConvLayout layout_;
  size_t xBytes_;
  Contraction contraction_;
};

}  // namespace weft::cpu

#pragma once

#include <numeric>

#include "ir/nn/window.h"

namespace weft::cpu {

/// A window's axis as its gradient sees it. Inputs a stride apart are read by the same taps, and
/// for those inputs the gradient is a window over the outputs, with the taps in reverse.
struct ReversedAxis {
  /// For the inputs whose last tap is `lastTap`. With a stride of 1 they all have the same.
  ReversedAxis(const ir::WindowAxis& forward, int64_t lastTap) {
    const int64_t shared = std::gcd(forward.stride, forward.dilation);
    const int64_t reach = forward.source(0, lastTap);
    firstInput = (reach % forward.stride + forward.stride) % forward.stride;
    tapStep = forward.stride / shared;
    axis = {.input = forward.output,
            .output = ceilDiv(forward.input - firstInput, forward.stride),
            .size = lastTap / tapStep + 1,
            .dilation = forward.dilation / shared,
            .before = (reach - firstInput) / forward.stride};
  }

  ir::WindowAxis axis;
  int64_t firstInput;
  int64_t tapStep;  ///< Between the forward window's taps that read one input.
};

}  // namespace weft::cpu

// A short cut to the gradient of max pooling, which a backend need not have.
#pragma once

#include "ir/nn/pool.h"

namespace weft::ir {

/// Zeros like x, with each element of dy added, in float32, at the first maximum of its window.
/// Inputs: dy and x, both float32, with two or three spatial axes.
struct MaxPoolScatter : Pooling {
  static constexpr std::string_view kName = "MaxPoolScatter";
  MaxPoolScatter(const Arrays& inputs, const Attrs& attrs);

  /// Whether so few windows overlap that its sums are as accurate as all others.
  static bool isAccurateFor(const Window& window);
};

}  // namespace weft::ir

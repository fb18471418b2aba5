// Grayscale dilation: the largest of x + filter in each window.
#pragma once

#include "ir/nn/pool.h"

namespace weft::ir {

struct Dilation2D : Sliding {
  static constexpr Schema kSchema{"Dilation2D", "dilation2d", "x filter"};
};

template <bool kIsForFilter>
struct DilationGrad : Sliding {
  static constexpr Schema kSchema{
      kIsForFilter ? "Dilation2DBackpropFilter" : "Dilation2DBackpropInput", "dilation2d",
      "x filter dy"};
};

/// The kernel behind those. x and the filter are integers or floats, of one dtype.
struct GrayscaleDilation : Sliding {
  static constexpr Schema kSchema{"GrayscaleDilation", "dilation2d", "x filter"};
  /// "x" or "filter" asks for a second result: each maximum's flat index in its image, or in the
  /// filter.
  std::optional<std::string> indexesIn = {};
  WEFT_SLIDING_FIELDS(indexesIn)
  PoolingPlan infer(Types inputs) const;
};

}  // namespace weft::ir

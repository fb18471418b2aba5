// The definition that all reductions share.
#pragma once

#include <weft/kernel.h>
#include <weft/program.h>

#include "base/shape.h"

namespace weft::ir {

/// Attributes: `axis` (one or a list; all if missing) and `keepDims`.
struct Reduce {
  Reduce(std::string_view op, const Shape& input, const Attrs& attrs);

  AxisSet axes;
  Shape shape;        ///< Of the result.
  Shape keptShape;    ///< The same, with the folded axes left at length 1.
  int64_t count = 1;  ///< The elements that go into each result.
  std::vector<Fold> folds;
};

}  // namespace weft::ir

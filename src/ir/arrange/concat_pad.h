// Kernels that place their inputs inside a larger result.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// {before, after} for each of some axes.
using Margins = std::vector<std::array<int64_t, 2>>;

/// Margins as an attribute, which is a flat list.
Attr marginsAttr(std::string name, const Margins& margins);

/// Reads them back, once there is a pair for `count` axes from `firstAxis`, and none is negative.
Margins marginsOf(std::string_view op, const Attrs& attrs, std::string_view name, size_t count,
                  size_t firstAxis = 0);

/// Each of `outer` rows of the result is one row of every input, side by side. Attribute: `axis`.
struct Concat {
  static constexpr std::string_view kName = "ConcatV2";
  Concat(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  int64_t outer;
  std::vector<int64_t> widths;  ///< The length of a row of each input.
};

/// Attributes: `paddings` (before and after, for each axis in turn) and `constantValue`.
struct Pad {
  static constexpr std::string_view kName = "PadV2";
  Pad(const Arrays& inputs, const Attrs& attrs);

  struct Axis {
    int64_t before;
    int64_t length;  ///< In the input.
    int64_t padded;  ///< In the result.
  };

  Shape shape;
  double value;
  /// Outermost first, with each unpadded axis merged into the one before. There is always one.
  std::vector<Axis> axes;
};

}  // namespace weft::ir

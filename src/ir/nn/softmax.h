// Softmax as one kernel. A backend without it runs the form that is composed of ops.
#pragma once

#include <weft/kernel.h>
#include <weft/program.h>

namespace weft::ir {

/// Input: the logits, of float32. Attribute: `dim`, by default the last.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";
  Softmax(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  Fold fold;  ///< Each column of a slab adds up to 1.
};

}  // namespace weft::ir

// The kernels that move elements, for other kernels to call.
#pragma once

#include "backends/kernel.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"

namespace weft::webgl {

BufferPtr copyView(const ir::View& view, Inputs inputs);
BufferPtr copyPadded(const ir::PadPlan& pad, Inputs inputs);

/// The result of `ir::Pad`, or of a view such as `ir::Transpose`.
template <class Def>
BufferPtr rearranged(const Def& op, const Array& x) {
  const auto plan = op.infer(std::array{ir::TensorType{x.dtype(), x.shape}});
  if constexpr (std::same_as<Def, ir::Pad>) {
    return copyPadded(plan, {&x, 1});
  } else {
    return copyView(plan, {&x, 1});
  }
}

}  // namespace weft::webgl

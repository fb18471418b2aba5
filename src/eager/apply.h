// The one way to run an op.
#pragma once

#include "eager/rules.h"
#include "ir/absent.h"

namespace weft {

/// Widens narrow inputs, finds what computes the op, runs that, and records the op on the tape.
/// An element-wise op with nothing to record goes straight to its last step, `applyPrimitive`.
Results applyAll(ir::OpRef op, TensorSpan inputs);

/// The same for an op of one output: `apply(ir::Cumsum{...}, {x})`. It is an object, so that a
/// `Tensors` argument doesn't bring in `std::apply`.
inline constexpr struct Apply {
  Tensor operator()(ir::OpRef op, TensorSpan inputs) const;
} apply;

/// Whether `apply` would run other ops in this one's place, and record those.
bool isRewritten(ir::OpRef op, TensorSpan inputs);

/// Whether the current backend has a kernel for this op.
bool hasKernelFor(ir::OpRef op);

/// The inputs as `runKernel` has them, where an optional one that is left out has shape [0].
Tensors withAbsentAsEmpty(TensorSpan inputs);

/// An undefined tensor has the type of an input that is left out.
inline ir::TensorType typeOf(const Tensor& x) {
  return x.defined() ? ir::TensorType{x.dtype(), x.shape()} : ir::absentType();
}

/// While it is set, it is told of each op that this thread applies.
using OpObserver = void (*)(ir::OpRef op, TensorSpan inputs);
void setOpObserver(OpObserver observer);

}  // namespace weft

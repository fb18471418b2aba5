// Gradients of one call, for a rule or a tape that has no record of the ops within it.
#pragma once

#include "eager/rules.h"

namespace weft::ops {

/// Runs `f` on the call's inputs, and takes its `dys` back through the ops of that. An input that
/// is not needed, or that no gradient reaches, gets `Tensor()`.
Tensors gradientsThrough(const std::function<Tensors(const Tensors&)>& f, const Backward& call);

/// The same for a call of the kernel of this name, which is run again only if it has no rule.
Tensors gradientsOfKernel(std::string_view kernel, const Attrs& attrs, const Backward& call);

}  // namespace weft::ops

// Gradients of one call, for a rule or a tape that has no record of the ops within it.
#pragma once

#include <weft/gradients.h>

namespace weft::ops {

/// Runs `f` on the call's inputs, and takes its `dys` back through the ops of that. An input that
/// is not needed, or that no gradient reaches, gets `Tensor()`.
Tensors gradientsThrough(const ComposedKernel& f, const GradientCall& call);

/// The same for a call of the kernel of this name, which is run again only if it has no rule.
Tensors gradientsOfKernel(std::string_view kernel, const GradientCall& call);

}  // namespace weft::ops

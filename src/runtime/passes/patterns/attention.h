// What attention's rules share.
#pragma once

#include "ir/arrange/view.h"
#include "ir/nn/attention.h"
#include "runtime/passes/patterns/matcher.h"

namespace weft::runtime::patterns {

/// The order of so many axes in which two neighbours have changed places: `axis`, counted from the
/// end, and the one before it.
ir::Ints swappedOrder(int rank, int axis);

/// Whether it is a transpose in that order.
bool swapsAxes(const Graph::Node* node, int axis);

/// If x is another value times a number, it becomes that value, and `factor` takes the number in.
bool takeFactor(const Rewriter& graph, ValueId& x, double& factor);

/// Adds attention, with as few steps before it as it can, or gives `kNoValue` if the shapes don't
/// fit. The op must have a scale.
ValueId addAttention(Rewriter& graph, ir::Attention op, const ValueIds& inputs);

/// Adds to `inner` the steps before an operand that `addAttention` may see through once the shapes
/// are known, and says whether any is late.
bool addHiddenSteps(const Rewriter& graph, ValueId operand, ValueIds& inner);

}  // namespace weft::runtime::patterns

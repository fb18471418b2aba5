// Rules for a `Rewriter`, each of which finds an op that an exporter has spelled out.
#pragma once

#include "runtime/passes/rewriter.h"

namespace weft::runtime::patterns {

/// The other rules know powers only as products, so this one comes first.
ValueId multiplyOutPower(Rewriter& graph, const Graph::Node& node);

ValueId fuseGelu(Rewriter& graph, const Graph::Node& node);
ValueId fuseRowNorm(Rewriter& graph, const Graph::Node& node);
ValueId fuseRotary(Rewriter& graph, const Graph::Node& node);
ValueId fuseAttention(Rewriter& graph, const Graph::Node& node);

/// Lets attention read its inputs and write its result as they lie.
ValueId absorbIntoAttention(Rewriter& graph, const Graph::Node& node);

/// For a later sweep. Attention's two rules are left for each shape where late calls hide a part.
ValueId deferAttention(Rewriter& graph, const Graph::Node& node);

/// Puts one late call in the place of a node and of those that compute the `inner` values. For each
/// shape it traces them, and applies the rules. So a pattern can reach through late reshapes and
/// slices, and assume nothing of them: where it doesn't hold, the nodes run as they were.
ValueId defer(Rewriter& graph, const Graph::Node& node, std::span<const ValueId> inner);

/// Every rule above but `deferAttention`.
void applyRules(Graph& graph);

}  // namespace weft::runtime::patterns

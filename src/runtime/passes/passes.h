// The rewrites that make a traced graph quicker to run. None knows a format, and none may use a
// length of a value that lacks a fixed shape, except as a hint.
#pragma once

#include "runtime/constants.h"

namespace weft::runtime {

/// Every pass that serves any backend, in their order.
void optimize(Graph& graph, ConstantFolder& folder);

void removeDeadNodes(Graph& graph);

/// Computes the constants that the other nodes read. A broadcast of one stays a node.
void foldConstants(Graph& graph, ConstantFolder& folder);

/// Joins every `Primitive` and `Folding` into a `Map`, as the executor needs.
void fuseElementwise(Graph& graph);

}  // namespace weft::runtime

// Running a graph as the eager ops that it stands for, so that a tape or a tracer sees each of
// them.
#pragma once

#include "runtime/graph.h"

namespace weft::runtime {

/// One node. An error names it.
Tensors runNode(const Graph::Node& node, Tensors inputs);

Tensors interpret(const Graph& graph, Tensors inputs,
                  const std::function<Tensors(const Graph::Node&, Tensors)>& run = runNode);

/// `run(inputs)`, for the part of an `anyLengths` call that does use the lengths of these inputs.
/// A tracer may keep the function, so it must capture by value, and no tensor.
Tensors perShape(std::function<Tensors(Tensors inputs)> run, Tensors inputs);

/// Call it while an exception is being handled. It throws an error that names the node too.
[[noreturn]] void rethrowFrom(const Graph::Node& node);

}  // namespace weft::runtime

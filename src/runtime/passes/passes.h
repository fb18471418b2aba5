// The rewrites that make a traced graph quicker to run. None knows a format, and none may use a
// length of a value that lacks a fixed shape, except as a hint.
#pragma once

#include "runtime/constants.h"

namespace weft::runtime {

/// Whether passes may add and multiply in another order, which changes a result's last bits.
enum class Rounding : uint8_t { asTraced, mayChange };

/// Every pass that serves any backend, in their order.
void optimize(Graph& graph, ConstantFolder& folder, Rounding rounding);

void removeDeadNodes(Graph& graph);
void mergeDuplicates(Graph& graph);

/// Finds the norms, GELU, rotary embedding and attention, and makes one node of each.
void fusePatterns(Graph& graph);

/// Removes the transposes between convolutions, and those that a product can do without.
void keepChannelsLast(Graph& graph);

/// Makes one kernel of dequantizing, a product or a convolution, and the rescaling after it.
void fuseIntegerProducts(Graph& graph);

/// Lets products and gathers read constants of 4, 8 and 16 bits as they are stored.
void keepWeightsSmall(Graph& graph);

/// Moves padding, scales, biases, residuals and activations into their convolution or product.
void fuseEpilogues(Graph& graph);

/// Computes the constants that the other nodes read. A broadcast of one stays a node.
void foldConstants(Graph& graph, ConstantFolder& folder);

/// What a device's programs may hold.
struct FusionLimits {
  size_t inputs = SIZE_MAX;
  std::function<bool(const Graph::Node&)> takes = [](const Graph::Node& /*node*/) { return true; };
};

/// Joins every `Primitive` and `Folding` that it takes into a `Map`, as the executor needs.
void fuseElementwise(Graph& graph, const FusionLimits& limits = {});

/// After that, moves a `Map` into the product or convolution whose result only it reads.
void fuseEpiloguePrograms(Graph& graph);

/// Joins convolutions that the CPU runs quicker depth first.
void chainConvolutions(Graph& graph);

}  // namespace weft::runtime

// Making deferred nodes, and computing them.
#pragma once

#include "eager/node.h"

namespace weft {

/// The operands of one op. Pointers, because copying tensors shows in the time of a small op.
using Operands = std::span<const Tensor* const>;

/// One primitive on operands that have its dtypes and broadcast to `shape`. The policy decides
/// whether it runs now.
Tensor applyPrimitive(Op op, DType dtype, const Shape& shape, Operands operands,
                      std::shared_ptr<const UserFunction> user = nullptr);

/// Whether the policy defers work on this many elements.
bool defersAt(int64_t size);

/// The tensor that `job` will return, which is run only if that is needed. A job keeps what it
/// reads alive, so each thread has at most one waiting: putting off another runs the one before.
Tensor putOff(const Shape& shape, DType dtype, std::function<Tensor()> job);

/// Stores the node, if it is deferred.
void compute(const NodePtr& node);

/// Stores the nodes, in one pass where they have something in common.
void compute(std::span<const NodePtr> nodes);

/// Computes a node into a caller's memory, and leaves it deferred. It declines unless the node is a
/// deferred program of the CPU's, none of whose inputs is in that memory.
bool tryComputeInto(const NodePtr& node, void* memory);

/// Runs a reduction that takes a deferred node block by block, without storing it.
NodePtr reduce(std::string_view kernel, const NodePtr& node, const Reduction& reduction);

/// A node for what a backend has computed.
NodePtr storedNode(BufferPtr buffer, Backend& backend);

}  // namespace weft

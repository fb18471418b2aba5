// Finding the dtypes and shapes of what some work would give, without doing it. The work is traced
// and the trace is dropped, so loops, branches and tables need only give results of the right
// types.
#pragma once

#include <functional>

#include "ir/op.h"

namespace weft::runtime {

using Work = std::function<Tensors(Tensors inputs)>;

/// It is missing if the types depend on the elements of an input that `isHidden` holds for, or if
/// the work would fail.
std::optional<std::vector<ir::TensorType>> foresee(const Work& work, const Tensors& inputs,
                                                   bool (*isHidden)(const Tensor&));

/// Whether this thread is inside `foresee`.
bool isForeseeing();

/// Whether it is, and only a run could tell this tensor's elements.
bool isUnknown(const Tensor& x);

// These are only for use inside `foresee`, which gives up if they find no answer.

Tensor unknown(const ir::TensorType& type);

/// What stands for any one of these, which must have one type. Undefined ones are passed over.
Tensor anyOf(const Tensors& choices);

/// The same for each result of some branches.
Tensors anyBranchOf(const std::vector<Tensors>& branches);

/// What stands for a loop's state after any number of steps, which must keep its types.
Tensors afterAnySteps(Tensors state, const Work& step);

}  // namespace weft::runtime

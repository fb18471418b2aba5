// Running convolutions depth first.
#pragma once

#include "backends/kernel.h"
#include "ir/nn/conv_chain.h"

namespace weft::cpu {

const KernelFactory& chainKernel();

/// What it saves to run these convolutions as one chain and not apart, in the time of one
/// multiplication. It is negative where that would be slower, or can't be done.
double gainFromChaining(std::span<const ir::ConvPlan> links);

}  // namespace weft::cpu

#pragma once

#include "backends/kernel.h"

namespace weft::cpu {

/// The kernel of `ir::Map`, which only graphs have and so is in no registry.
const KernelFactory& mapKernel();

}  // namespace weft::cpu

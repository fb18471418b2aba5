#pragma once

#include <weft/kernel.h>

#include "ir/elementwise/op_table.h"

namespace weft::addon {

struct Kernel {
  std::string name;
  const OpInfo* row;  ///< Null unless it is element-wise.
  /// Whether the shapes of its results, and its errors, never depend on its inputs' values.
  bool hasStaticShapes;
};

/// A kernel's place in this list is its id.
std::vector<Kernel> allKernels();

}  // namespace weft::addon

#pragma once

#include "call.h"

namespace weft::addon {

/// The lock on a file that Node lacks. src/addon.ts declares and describes it.
std::span<const Export> lockExports();

}  // namespace weft::addon

#pragma once

#include "call.h"

namespace weft::addon {

/// Loading and saving models. js/core/addon.ts declares and describes them.
std::span<const Export> modelFileExports();

}  // namespace weft::addon

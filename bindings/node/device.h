#pragma once

#include "call.h"

namespace weft::addon {

/// The functions that choose a backend and wait for it. js/core/device.ts declares and describes
/// them.
std::span<const Export> deviceExports();

}  // namespace weft::addon

#pragma once

#include "call.h"

namespace weft::addon {

/// The functions that load and run whole models. js/core/native_model.ts declares and describes
/// them.
std::span<const Export> modelExports();

}  // namespace weft::addon

#pragma once

#include "call.h"

namespace weft::addon {

/// The writer of TensorBoard's logs. js/node/tensorboard.ts declares them.
std::span<const Export> summaryExports();

}  // namespace weft::addon

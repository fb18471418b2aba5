#pragma once

#include "call.h"

namespace weft::addon {

/// The functions that decode and encode images. js/node/images.ts declares and describes them.
std::span<const Export> imageExports();

}  // namespace weft::addon

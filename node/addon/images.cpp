#include "images.h"

namespace weft::addon {

std::span<const Export> imageExports() { return {}; }

}  // namespace weft::addon

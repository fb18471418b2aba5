#include "ops/families.h"

namespace weft {

void ops::registerSpectral() {}

}  // namespace weft

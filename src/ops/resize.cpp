#include "ops/families.h"

namespace weft {

void ops::registerResize() {}

}  // namespace weft

#include "ops/families.h"

namespace weft {

void ops::registerWarp() {}

}  // namespace weft

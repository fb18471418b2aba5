#include "ops/families.h"

namespace weft {

void ops::registerNormalize() {}

}  // namespace weft

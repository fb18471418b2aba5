#include "ops/families.h"

namespace weft {

void ops::registerSort() {}

}  // namespace weft

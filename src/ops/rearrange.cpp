#include "ops/families.h"

namespace weft {

void ops::registerRearrange() {}

}  // namespace weft

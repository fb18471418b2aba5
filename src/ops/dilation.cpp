#include "ops/families.h"

namespace weft {

void ops::registerDilation() {}

}  // namespace weft

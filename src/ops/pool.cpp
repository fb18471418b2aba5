#include "ops/families.h"

namespace weft {

void ops::registerPool() {}

}  // namespace weft

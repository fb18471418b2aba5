#include "ops/families.h"

namespace weft {

void ops::registerCount() {}

}  // namespace weft

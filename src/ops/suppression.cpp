#include "ops/families.h"

namespace weft {

void ops::registerSuppression() {}

}  // namespace weft

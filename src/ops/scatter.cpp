#include "ops/families.h"

namespace weft {

void ops::registerScatter() {}

}  // namespace weft

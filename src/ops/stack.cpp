#include "ops/families.h"

namespace weft {

void ops::registerStack() {}

}  // namespace weft

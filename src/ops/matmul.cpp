#include "ops/families.h"

namespace weft {

void ops::registerMatMul() {}

}  // namespace weft

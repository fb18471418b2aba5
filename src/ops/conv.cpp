#include "ops/families.h"

namespace weft {

void ops::registerConv() {}

}  // namespace weft

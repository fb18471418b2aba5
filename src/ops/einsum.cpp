#include "ops/families.h"

namespace weft {

void ops::registerEinsum() {}

}  // namespace weft

#include "ops/families.h"

namespace weft {

void ops::registerScan() {}

}  // namespace weft

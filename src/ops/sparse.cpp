#include "ops/families.h"

namespace weft {

void ops::registerSparse() {}

}  // namespace weft

#include "ops/families.h"

namespace weft {

void ops::registerFused() {}

}  // namespace weft

#include "ops/families.h"

namespace weft {

void ops::registerRagged() {}

}  // namespace weft

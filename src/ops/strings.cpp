#include "ops/families.h"

namespace weft {

void ops::registerStrings() {}

}  // namespace weft

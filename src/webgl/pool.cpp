#include "webgl/backend.h"

namespace weft::webgl {

void registerPoolKernels() {}

}  // namespace weft::webgl

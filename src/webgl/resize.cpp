#include "webgl/backend.h"

namespace weft::webgl {

void registerResizeKernels() {}

}  // namespace weft::webgl

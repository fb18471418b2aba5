#include "webgl/backend.h"

namespace weft::webgl {

void registerScatterKernels() {}

}  // namespace weft::webgl

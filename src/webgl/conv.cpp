#include "webgl/backend.h"

namespace weft::webgl {

void registerConvKernels() {}

}  // namespace weft::webgl

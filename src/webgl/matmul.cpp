#include "webgl/backend.h"

namespace weft::webgl {

void registerMatMulKernels() {}

}  // namespace weft::webgl

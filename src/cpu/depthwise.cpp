#include "cpu/backend.h"

namespace weft::cpu {

void registerDepthwiseKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerWarpKernels() {}

}  // namespace weft::cpu

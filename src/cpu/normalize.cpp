#include "cpu/backend.h"

namespace weft::cpu {

void registerNormalizeKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerCountKernels() {}

}  // namespace weft::cpu

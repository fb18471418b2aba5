#include "cpu/backend.h"

namespace weft::cpu {

void registerStringsKernels() {}

}  // namespace weft::cpu

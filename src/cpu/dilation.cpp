#include "cpu/backend.h"

namespace weft::cpu {

void registerDilationKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerScanKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerResizeKernels() {}

}  // namespace weft::cpu

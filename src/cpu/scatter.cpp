#include "cpu/backend.h"

namespace weft::cpu {

void registerScatterKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerConvKernels() {}

}  // namespace weft::cpu

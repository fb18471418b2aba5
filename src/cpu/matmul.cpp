#include "cpu/backend.h"

namespace weft::cpu {

void registerMatMulKernels() {}

}  // namespace weft::cpu

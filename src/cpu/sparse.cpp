#include "cpu/backend.h"

namespace weft::cpu {

void registerSparseKernels() {}

}  // namespace weft::cpu

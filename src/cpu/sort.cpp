#include "cpu/backend.h"

namespace weft::cpu {

void registerSortKernels() {}

}  // namespace weft::cpu

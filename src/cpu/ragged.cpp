#include "cpu/backend.h"

namespace weft::cpu {

void registerRaggedKernels() {}

}  // namespace weft::cpu

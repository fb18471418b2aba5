#include "cpu/backend.h"

namespace weft::cpu {

void registerPoolKernels() {}

}  // namespace weft::cpu

#include "cpu/backend.h"

namespace weft::cpu {

void registerSuppressionKernels() {}

}  // namespace weft::cpu

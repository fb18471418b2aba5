// Intel's matrix unit, which Linux lets a process use once it has asked.
#include "backends/cpu/quantized/tiles/tile.h"
#include "backends/cpu/quantized/tiles/x86.h"

#if defined(__x86_64__) && defined(__linux__)
#include <sys/syscall.h>
#include <unistd.h>

HWY_PUSH_ATTRIBUTES("amx-tile,amx-int8")
namespace weft::cpu::amx {
#include "backends/cpu/quantized/tiles/amx_tile-inl.h"
}  // namespace weft::cpu::amx
HWY_POP_ATTRIBUTES
#endif

namespace weft::cpu {

const IntegerTile* amxTile() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned kTileAndInt8 = 3U << 24;
  constexpr long kRequestPermission = 0x1023;
  constexpr long kTileData = 18;
  static const bool isThere = (ExtendedFeatures(0).edx & kTileAndInt8) == kTileAndInt8 &&
                              syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return isThere ? &amx::kAmxTile : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace weft::cpu

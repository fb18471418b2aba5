// The dot product of Armv8.2.
#include <cstring>

#include "backends/cpu/quantized/tiles/tile.h"

#ifdef __aarch64__
#include <arm_neon.h>
#include <hwy/base.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

#ifdef __clang__
HWY_PUSH_ATTRIBUTES("dotprod")
#elif defined(__ARM_FEATURE_DOTPROD)
HWY_PUSH_ATTRIBUTES("+dotprod")
#else
HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#endif
namespace weft::cpu::arm_dot {

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

struct Isa {
  static constexpr TermForm kForm = TermForm::signedBytes;
  static constexpr int kRows = 6;
  static constexpr int kPanels = 4;
  using Vector = int32x4_t;

  static Vector splat(int32_t word) { return vdupq_n_s32(word); }
  static Vector load(const int8_t* weights) { return vreinterpretq_s32_s8(vld1q_s8(weights)); }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(x), vreinterpretq_s8_s32(weights));
  }
};

constexpr IntegerTile kTile = dotTileOf<Isa>("Arm dot product");

}  // namespace weft::cpu::arm_dot
HWY_POP_ATTRIBUTES
#endif

namespace weft::cpu {

const IntegerTile* armDotTile() {
#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
  return &arm_dot::kTile;
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? &arm_dot::kTile : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace weft::cpu

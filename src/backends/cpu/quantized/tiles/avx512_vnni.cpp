// VNNI on 32 registers of 512 bits.
#include <cstring>

#include "backends/cpu/quantized/tiles/tile.h"
#include "backends/cpu/quantized/tiles/x86.h"

#ifdef __x86_64__
HWY_PUSH_ATTRIBUTES("avx512f,avx512vnni")
namespace weft::cpu::avx512_vnni {

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

struct Isa {
  static constexpr TermForm kForm = TermForm::unsignedBytes;
  static constexpr int kRows = 6;
  static constexpr int kPanels = 4;
  using Vector = int32_t __attribute__((vector_size(64)));

  static Vector splat(int32_t word) { return Vector(_mm512_set1_epi32(word)); }
  static Vector load(const int8_t* weights) {
    return Vector(_mm512_loadu_si512(reinterpret_cast<const __m512i*>(weights)));
  }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    return Vector(_mm512_dpbusd_epi32(__m512i(sums), __m512i(x), __m512i(weights)));
  }
};

constexpr IntegerTile kTile = dotTileOf<Isa>("AVX-512 VNNI");

}  // namespace weft::cpu::avx512_vnni
HWY_POP_ATTRIBUTES
#endif

namespace weft::cpu {

const IntegerTile* avx512VnniTile() {
#ifdef __x86_64__
  static const bool isThere = (ExtendedFeatures(0).ecx & bit_AVX512VNNI) != 0;
  return isThere ? &avx512_vnni::kTile : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace weft::cpu

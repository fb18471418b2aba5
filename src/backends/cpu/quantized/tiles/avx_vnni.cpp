// VNNI on 16 registers of 256 bits.
#include <cstring>

#include "backends/cpu/quantized/tiles/tile.h"
#include "backends/cpu/quantized/tiles/x86.h"

#ifdef __x86_64__
HWY_PUSH_ATTRIBUTES("avx2,avxvnni")
namespace weft::cpu::avx_vnni {

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

struct Isa {
  static constexpr TermForm kForm = TermForm::unsignedBytes;
  static constexpr int kRows = 6;
  static constexpr int kPanels = 2;
  using Vector = int32_t __attribute__((vector_size(32)));

  static Vector splat(int32_t word) { return Vector(_mm256_set1_epi32(word)); }
  static Vector load(const int8_t* weights) {
    return Vector(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights)));
  }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    return Vector(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(x), __m256i(weights)));
  }
};

constexpr IntegerTile kTile = dotTileOf<Isa>("AVX-VNNI");

}  // namespace weft::cpu::avx_vnni
HWY_POP_ATTRIBUTES
#endif

namespace weft::cpu {

const IntegerTile* avxVnniTile() {
#ifdef __x86_64__
  constexpr unsigned kAvxVnni = 1U << 4;
  static const bool isThere = (ExtendedFeatures(1).eax & kAvxVnni) != 0;
  return isThere ? &avx_vnni::kTile : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace weft::cpu

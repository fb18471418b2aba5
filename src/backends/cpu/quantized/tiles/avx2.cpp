// Bytes on AVX2. It adds each two products in 16 bits, which could saturate. They can't if the two
// terms of x sum to 256 or less and the weights are signed, or to between -128 and 128 and the
// weights are unsigned. Few of a model's terms are so far from their zero point, and those that are
// get a step of their own.
#include <bit>
#include <cstring>

#include "backends/cpu/quantized/tiles/tile.h"
#include "backends/cpu/quantized/tiles/x86.h"

#ifdef __x86_64__
HWY_PUSH_ATTRIBUTES("avx2")
namespace weft::cpu::avx2 {

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

template <bool kIsSigned>
struct Isa {
  static constexpr TermForm kForm = kIsSigned ? TermForm::signedBytes : TermForm::unsignedBytes;
  static constexpr int kRows = 5;
  static constexpr int kPanels = 2;
  using Vector = int32_t __attribute__((vector_size(32)));

  static Vector splat(int32_t word) { return Vector(_mm256_set1_epi32(word)); }
  static Vector load(const int8_t* weights) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights));
    return Vector(kIsSigned ? _mm256_xor_si256(bytes, _mm256_set1_epi8(-128)) : bytes);
  }
  static __m256i pairs(__m256i x, __m256i weights) {
    return kIsSigned ? _mm256_maddubs_epi16(weights, x) : _mm256_maddubs_epi16(x, weights);
  }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    return Vector(_mm256_add_epi32(
        __m256i(sums),
        _mm256_madd_epi16(pairs(__m256i(x), __m256i(weights)), _mm256_set1_epi16(1))));
  }
};

template <bool kIsSigned>
int64_t takeOutSpills(uint8_t* x, int64_t pitch, int64_t rows, int64_t depth, Spill* spills) {
  constexpr uint32_t kSecondTerms = 0xff00ff00;
  const __m256i limit = _mm256_set1_epi16(kIsSigned ? 128 : 256);
  Spill* next = spills;
  for (int64_t row = 0; row < rows; ++row, x += pitch) {
    for (int64_t i = depth; i % kStepBytes != 0; ++i) x[i] = 0;
    for (int64_t first = 0; first < depth; first += 32) {
      const __m256i terms = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(x + first));
      const __m256i sums = _mm256_abs_epi16(Isa<kIsSigned>::pairs(terms, _mm256_set1_epi8(1)));
      const __m256i isSafe =
          _mm256_cmpeq_epi32(_mm256_cmpgt_epi16(sums, limit), _mm256_setzero_si256());
      unsigned unsafe = _mm256_movemask_ps(_mm256_castsi256_ps(isSafe)) ^ 0xffU;
      if (depth - first < 32) unsafe &= (1U << (depth - first + 3) / kStepBytes) - 1;
      for (; unsafe != 0; unsafe &= unsafe - 1) {
        const int64_t step = first / kStepBytes + std::countr_zero(unsafe);
        uint32_t word = 0;
        std::memcpy(&word, x + step * kStepBytes, kStepBytes);
        *next++ = {step, static_cast<int32_t>(row), static_cast<int32_t>(word & kSecondTerms)};
        word &= ~kSecondTerms;
        std::memcpy(x + step * kStepBytes, &word, kStepBytes);
      }
    }
  }
  return next - spills;
}

template <class Bytes>
void sumWithSpills(const IntegerBlock& given) {
  using Vector = typename Bytes::Vector;
  sumDotBlock<Bytes>(given);
  const IntegerBlock block = given;
  for (const Spill& spill : block.spills) {
    const Vector terms = Bytes::splat(spill.terms);
    const int8_t* weights = block.weights + spill.step * sizeof(Vector);
    auto* const sums = reinterpret_cast<Vector*>(block.sums + spill.row * kSumColumns);
    for (int64_t i = 0; i < block.panels; ++i, weights += block.steps * sizeof(Vector)) {
      sums[i] = Bytes::dot(sums[i], terms, Bytes::load(weights));
    }
  }
}

template <bool kIsSigned>
constexpr IntegerTile tileOf(const IntegerTile* centered) {
  IntegerTile tile = dotTileOf<Isa<kIsSigned>>("AVX2");
  tile.sum = sumWithSpills<Isa<kIsSigned>>;
  tile.takeOutSpills = takeOutSpills<kIsSigned>;
  tile.weightsShift = kIsSigned ? 128 : 0;
  tile.centered = centered;
  return tile;
}

constexpr IntegerTile kSignedTile = tileOf<true>(nullptr);
constexpr IntegerTile kTile = tileOf<false>(&kSignedTile);

}  // namespace weft::cpu::avx2
HWY_POP_ATTRIBUTES
#endif

namespace weft::cpu {

const IntegerTile* avx2Tile() {
#ifdef __x86_64__
  static const bool isThere = (ExtendedFeatures(0).ebx & bit_AVX2) != 0;
  return isThere ? &avx2::kTile : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace weft::cpu

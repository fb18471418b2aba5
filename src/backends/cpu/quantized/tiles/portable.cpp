// A tile of 16-bit terms for each of Highway's targets, and the choice among all tiles.
#include <atomic>

#include "backends/cpu/quantized/tiles/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/quantized/tiles/portable.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

struct Words {
  static constexpr TermForm kForm = TermForm::words;
  static constexpr int kRows = 5;
  static constexpr int kPanels = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;

#if HWY_TARGET == HWY_SCALAR
  using Vector = uint32_t;

  static Vector splat(int32_t word) { return word; }
  static Vector load(const int8_t* weights) {
    return static_cast<uint16_t>(weights[0]) | static_cast<Vector>(weights[1]) << 16;
  }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    return sums + static_cast<int16_t>(x) * static_cast<int16_t>(weights) +
           static_cast<int16_t>(x >> 16) * static_cast<int16_t>(weights >> 16);
  }
#else
  using Vector = Ints;

  static Vector splat(int32_t word) { return hn::Set(di, word); }
  static Vector load(const int8_t* weights) {
    const hn::Rebind<int8_t, Tag<int16_t> > stored;
    return hn::BitCast(di, hn::PromoteTo(Tag<int16_t>(), hn::LoadU(stored, weights)));
  }
  static Vector dot(Vector sums, Vector x, Vector weights) {
    const Tag<int16_t> dw;
    Vector odd = hn::Zero(di);
    const Vector even = hn::ReorderWidenMulAccumulate(di, hn::BitCast(dw, x),
                                                      hn::BitCast(dw, weights), hn::Zero(di), odd);
    return sums + hn::RearrangeToOddPlusEven(even, odd);
  }
#endif
};

}  // namespace

std::array<const IntegerTile*, 3> tilesOfTarget() {
  static constexpr IntegerTile kTile = dotTileOf<Words>("Portable");
  const IntegerTile* const portable = &kTile;
#if HWY_TARGET == HWY_AVX3
  return {amxTile(), avx512VnniTile(), portable};
#elif HWY_TARGET == HWY_AVX2
  return {avxVnniTile(), avx2Tile(), portable};
#elif HWY_TARGET == HWY_NEON
  return {armDotTile(), portable};
#else
  return {portable};
#endif
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {
namespace {

std::atomic<const IntegerTile*> preferredTile = nullptr;

}  // namespace

HWY_EXPORT(tilesOfTarget);

std::vector<const IntegerTile*> integerTiles() {
  std::vector<const IntegerTile*> tiles{preferredTile};
  for (const IntegerTile* tile : HWY_DYNAMIC_DISPATCH(tilesOfTarget)()) tiles.push_back(tile);
  std::erase(tiles, nullptr);
  return tiles;
}

void preferIntegerTile(const IntegerTile* tile) { preferredTile = tile; }

}  // namespace weft::cpu
#endif

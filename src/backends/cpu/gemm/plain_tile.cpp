// The register tile for int32, int64 and float64. It is written in the compiler's own vectors,
// since Highway lacks their products on some targets.
#include "backends/cpu/gemm/microkernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/gemm/plain_tile.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int kPlainRows = 4;
constexpr size_t kPlainVectorBytes = kLanes >= 8 ? 32 : 16;

/// What T is summed in: unsigned integers wrap.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

/// Sums some rows from `top` on, for the columns that `kVectors` of V hold. V may be one number.
template <class V, int kRows, int kVectors, bool kIsDepthwise, class T>
HWY_INLINE void sumPlainTile(const BlockOfSums<T>& block, int64_t top, int64_t column) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): V may be T.
  constexpr int64_t kWidth = sizeof(V) / sizeof(T);
  constexpr int64_t kPanel = kPlainPanelBytes / sizeof(T);
  const T* panel = block.b + column / kPanel * block.panelStep + column % kPanel;
  const T* a[kRows];
  for (int row = 0; row < kRows; ++row)
    a[row] = block.a + block.aRows[top + row] + (kIsDepthwise ? column : 0);
  V sums[kRows * kVectors] = {};
  for (const TileRun& run : block.runs) {
    for (int64_t term = 0; term < run.length; ++term) {
      const int64_t inA = run.a + term * block.aStep;
      const T* b = panel + run.b + term * block.bStep;
#pragma GCC unroll 8
      for (int i = 0; i < kRows * kVectors; ++i) {
        V weights;
        std::memcpy(&weights, b + i % kVectors * kWidth, sizeof(V));
        std::conditional_t<kIsDepthwise, V, Wrapping<T>> factor;
        std::memcpy(&factor, a[i / kVectors] + inA + (kIsDepthwise ? i % kVectors * kWidth : 0),
                    sizeof factor);
        sums[i] += weights * factor;
      }
    }
  }
  Wrapping<T> totals[kRows][kVectors * kWidth];
#pragma GCC unroll 8
  for (int i = 0; i < kRows * kVectors; ++i) {
    const V sum = sums[i];
    std::memcpy(&totals[i / kVectors][i % kVectors * kWidth], &sum, sizeof(V));
  }
  const int64_t count = std::min(kVectors * kWidth, block.endColumn - column);
  for (int row = 0; row < kRows; ++row) {
    auto* out = reinterpret_cast<Wrapping<T>*>(block.out + block.outRows[top + row] + column);
    for (int64_t i = 0; i < count; ++i)
      out[i] = block.addsToOut ? out[i] + totals[row][i] : totals[row][i];
  }
}

template <int kRows, class T>
void sumPlainRows(const BlockOfSums<T>& block, int64_t top) {
  using V [[gnu::vector_size(kPlainVectorBytes)]] = Wrapping<T>;
  constexpr int64_t kWidth = 2 * kPlainVectorBytes / sizeof(T);
  for (int64_t column = block.firstColumn; column < block.endColumn; column += kWidth) {
    if (block.isDepthwise) {
      sumPlainTile<V, kRows, 2, true>(block, top, column);
    } else if (column + 1 == block.endColumn) {
      sumPlainTile<Wrapping<T>, kRows, 1, false>(block, top, column);
    } else {
      sumPlainTile<V, kRows, 2, false>(block, top, column);
    }
  }
}

template <class T>
void sumPlainBlock(const BlockOfSums<T>& block) {
  const int64_t rows = std::ssize(block.aRows);
  int64_t top = 0;
  for (; top + kPlainRows <= rows; top += kPlainRows) sumPlainRows<kPlainRows>(block, top);
  for (; top < rows; ++top) sumPlainRows<1>(block, top);
}

}  // namespace

void sumInt32Block(const BlockOfSums<int32_t>& block) { sumPlainBlock(block); }
void sumInt64Block(const BlockOfSums<int64_t>& block) { sumPlainBlock(block); }
void sumFloat64Block(const BlockOfSums<double>& block) { sumPlainBlock(block); }

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(sumInt32Block);
HWY_EXPORT(sumInt64Block);
HWY_EXPORT(sumFloat64Block);

void sumPlainly(const BlockOfSums<int32_t>& block) { HWY_DYNAMIC_DISPATCH(sumInt32Block)(block); }
void sumPlainly(const BlockOfSums<int64_t>& block) { HWY_DYNAMIC_DISPATCH(sumInt64Block)(block); }
void sumPlainly(const BlockOfSums<double>& block) { HWY_DYNAMIC_DISPATCH(sumFloat64Block)(block); }

}  // namespace weft::cpu
#endif

// The register tile, compiled once for each SIMD target.
#include "cpu/tile.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tile.cpp"
#include <hwy/foreach_target.h>
//
#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kPanelWidth = 2 * kLanes;

/// Where a row of tiles stores: the sum for row r and `column` goes to out[rows[r]].
struct TileTarget {
  float* out;
  const int64_t* rows;
  int64_t column;
};

// A tile's sums stay in registers only if every loop over them is unrolled.
template <int kRows, int kVectors, class Visit>
HWY_INLINE void forEachSum(Floats (&sums)[kRows][kVectors], const Visit& visit) {
#pragma GCC unroll 6
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 2
    for (int vector = 0; vector < kVectors; ++vector)
      visit(sums[row][vector], row, vector * kLanes);
  }
}

template <int kRows, int kVectors>
HWY_INLINE void finishTile(Floats (&sums)[kRows][kVectors], const TileEpilogue& epilogue,
                           int64_t column) {
  if (epilogue.hasBias) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane) HWY_ATTR {
      sum = hn::Add(sum, hn::LoadU(df, epilogue.bias + column + lane));
    });
  }
  if (epilogue.hasSlopes) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane) HWY_ATTR {
      const Floats scaled = hn::Mul(sum, hn::LoadU(df, epilogue.slopes + column + lane));
      sum = hn::IfThenElse(hn::Lt(sum, hn::Zero(df)), scaled, sum);
    });
  }
  if (epilogue.clamps) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t /*lane*/) HWY_ATTR {
      sum = atMost(atLeast(sum, splat(epilogue.low)), splat(epilogue.high));
    });
  }
}

/// Computes `count` tiles side by side.
template <bool kDepthwise, int kRows, int kVectors>
void sumTiles(const TileBlock& block, const int64_t* aRows, const TileTarget& target,
              int64_t count) {
  const int64_t aStep = block.aStep;
  const int64_t bStep = block.bStep;
  std::array<const float*, kRows> a;
  for (int row = 0; row < kRows; ++row) a[row] = block.a + aRows[row];

  for (int64_t tile = 0; tile < count; ++tile) {
    const int64_t column = target.column + tile * kPanelWidth;
    const float* b = block.b + column / kPanelWidth * block.panelStep;
    Floats sums[kRows][kVectors];
    forEachSum(sums,
               [](Floats& sum, int /*row*/, int64_t /*lane*/) HWY_ATTR { sum = hn::Zero(df); });
    for (const TileRun& run : block.runs) {
      int64_t inA = run.a + (kDepthwise ? column : 0);
      int64_t inB = run.b;
      int64_t left = run.length;
      do {
        forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
          const Floats factor =
              kDepthwise ? hn::LoadU(df, a[row] + inA + lane) : splat(a[row][inA]);
          sum = hn::MulAdd(factor, hn::LoadU(df, b + inB + lane), sum);
        });
        inA += aStep;
        inB += bStep;
      } while (--left > 0);
    }

    float* out = target.out + tile * kPanelWidth;
    const int64_t* outRows = target.rows;
    if (block.addsToOut) {
      forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
        sum = hn::Add(sum, hn::LoadU(df, out + outRows[row] + lane));
      });
    }
    if (block.epilogue != nullptr) finishTile(sums, *block.epilogue, column);
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane)
                         HWY_ATTR { hn::StoreU(sum, df, out + outRows[row] + lane); });
  }
}

/// By the number of rows, less one.
template <bool kDepthwise, int kVectors>
constexpr std::array kTilesByRows{
    sumTiles<kDepthwise, 1, kVectors>, sumTiles<kDepthwise, 2, kVectors>,
    sumTiles<kDepthwise, 3, kVectors>, sumTiles<kDepthwise, 4, kVectors>,
    sumTiles<kDepthwise, 5, kVectors>, sumTiles<kDepthwise, 6, kVectors>};

/// Copies fewer than kPanelWidth floats, in moves of a fixed size, where a loop would be a call.
HWY_INLINE void copyPartOfPanel(const float* in, int64_t count, float* out) {
#pragma GCC unroll 5
  for (int64_t piece = kLanes; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(out, in, piece * sizeof(float));
    in += piece;
    out += piece;
  }
}

void sumTileBlock(const TileBlock& block) {
  const auto& wide = block.isDepthwise ? kTilesByRows<true, 2> : kTilesByRows<false, 2>;
  const auto& narrow = block.isDepthwise ? kTilesByRows<true, 1> : kTilesByRows<false, 1>;
  const int64_t panels = (block.endColumn - block.firstColumn) / kPanelWidth;
  const int64_t edge = block.firstColumn + panels * kPanelWidth;
  const int64_t rest = block.endColumn - edge;

  // A tile that would store past the last column goes through this one.
  std::array<float, kTileRows * kPanelWidth> spare{};
  static constexpr std::array<int64_t, kTileRows> kSpareRows{
      0, kPanelWidth, 2 * kPanelWidth, 3 * kPanelWidth, 4 * kPanelWidth, 5 * kPanelWidth};

  for (int64_t top = 0; top < std::ssize(block.aRows); top += kTileRows) {
    const int64_t rows = std::min(kTileRows, std::ssize(block.aRows) - top);
    const int64_t* aRows = &block.aRows[top];
    const int64_t* outRows = block.outRows + top;
    if (panels > 0) {
      wide[rows - 1](block, aRows, {block.out + block.firstColumn, outRows, block.firstColumn},
                     panels);
    }
    if (rest == kLanes) {
      narrow[rows - 1](block, aRows, {block.out + edge, outRows, edge}, 1);
    } else if (rest > 0) {
      for (int64_t row = 0; block.addsToOut && row < rows; ++row) {
        copyPartOfPanel(block.out + outRows[row] + edge, rest, &spare[kSpareRows[row]]);
      }
      const auto& tiles = rest > kLanes ? wide : narrow;
      tiles[rows - 1](block, aRows, {spare.data(), kSpareRows.data(), edge}, 1);
      for (int64_t row = 0; row < rows; ++row) {
        copyPartOfPanel(&spare[kSpareRows[row]], rest, block.out + outRows[row] + edge);
      }
    }
  }
}

void packPanels(const float* in, int64_t rows, int64_t columns, int64_t rowStep, int64_t columnStep,
                float* out, int64_t panelStep) {
  for (int64_t left = 0; left < columns; left += kPanelWidth) {
    const int64_t width = std::min(kPanelWidth, columns - left);
    for (int64_t row = 0; row < rows; ++row) {
      const float* from = in + row * rowStep + left * columnStep;
      float* to = out + left / kPanelWidth * panelStep + row * kPanelWidth;
      if (width == kPanelWidth && columnStep == 1) {
        hn::StoreU(hn::LoadU(df, from), df, to);
        hn::StoreU(hn::LoadU(df, from + kLanes), df, to + kLanes);
      } else {
        for (int64_t i = 0; i < kPanelWidth; ++i) to[i] = i < width ? from[i * columnStep] : 0;
      }
    }
  }
}

void dotRows(const float* rows, int64_t count, const float* vector, int64_t length, float* out) {
  constexpr int kRows = 4;
  // So many terms are summed in float before they join a total in double.
  constexpr int64_t kStretch = 64 * kLanes;
  for (int64_t top = 0; top < count; top += kRows) {
    std::array<const float*, kRows> row;
    for (int i = 0; i < kRows; ++i) row[i] = rows + std::min(top + i, count - 1) * length;
    std::array<double, kRows> totals{};
    for (int64_t at = 0; at < length;) {
      const int64_t end = std::min(length, at + kStretch);
      Floats sums[kRows][1];
      forEachSum(sums,
                 [](Floats& sum, int /*i*/, int64_t /*lane*/) HWY_ATTR { sum = hn::Zero(df); });
      for (; at + kLanes <= end; at += kLanes) {
        forEachSum(sums, [&](Floats& sum, int i, int64_t /*lane*/) HWY_ATTR {
          sum = hn::MulAdd(hn::LoadU(df, row[i] + at), hn::LoadU(df, vector + at), sum);
        });
      }
      if (at < end) {
        const auto inside = hn::FirstN(df, end - at);
        forEachSum(sums, [&](Floats& sum, int i, int64_t /*lane*/) HWY_ATTR {
          const Floats terms = hn::Mul(hn::LoadU(df, row[i] + at), hn::LoadU(df, vector + at));
          sum = hn::Add(sum, hn::IfThenElseZero(inside, terms));
        });
        at = end;
      }
      forEachSum(sums, [&](Floats& sum, int i, int64_t /*lane*/)
                           HWY_ATTR { totals[i] += hn::GetLane(hn::SumOfLanes(df, sum)); });
    }
    std::copy_n(totals.begin(), std::min<int64_t>(kRows, count - top), out + top);
  }
}

}  // namespace

const TileTable* tileFunctions() {
  static constexpr TileTable kTable{kPanelWidth, sumTileBlock, packPanels, dotRows};
  return &kTable;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(tileFunctions);

const TileTable& tileTable() { return *HWY_DYNAMIC_DISPATCH(tileFunctions)(); }

}  // namespace weft::cpu
#endif

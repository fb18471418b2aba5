// The register tile, compiled once for each SIMD target.
#include "backends/cpu/gemm/microkernel.h"

#include <utility>

#include "base/shape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/gemm/microkernel.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/gemm/accumulators-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kPanelWidth = 2 * kLanes;

enum class TileForm : uint8_t {
  strided,
  /// Terms lie side by side in both operands, which saves a quarter of the instructions.
  adjacent,
  depthwise,
};

/// Rows and columns of a block.
struct TileArea {
  int64_t top;
  int64_t bottom;
  int64_t left;
  int64_t right;
};

/// Starts to fetch an element, which may be outside the array.
template <int kLocality = 3>
HWY_INLINE void prefetch(const float* array, int64_t index) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(array) + index * sizeof(float);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, kLocality);
}

template <TileForm kForm, int kRows, int kVectors>
HWY_INLINE void addTerm(Floats (&sums)[kRows][kVectors], const float* const* a, int64_t inA,
                        const float* b, int64_t panelStep) {
  Floats weights[kVectors];
  Floats factor;
  forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
    Floats& weight = weights[lane / kLanes];
    if (row == 0) {
      const float* from = b + lane / kPanelWidth * panelStep + lane % kPanelWidth;
      weight = kRows > 1 ? loadOnce(from) : hn::LoadU(df, from);
    }
    if constexpr (kForm == TileForm::depthwise) {
      factor = hn::LoadU(df, a[row] + inA + lane);
    } else if (lane == 0) {
      factor = splat(a[row][inA]);
    }
    sum = hn::MulAdd(factor, weight, sum);
  });
}

/// Covers an area that is a whole number of tiles high.
template <TileForm kForm, int kRows, int kVectors>
void sumTiles(const TileBlock& block, const TileArea& given) {
  // Copies, or the compiler must assume that each store changes them.
  const TileArea area = given;
  const int64_t aStep = kForm == TileForm::adjacent ? 1 : block.aStep;
  const int64_t bStep = kForm == TileForm::adjacent ? kPanelWidth : block.bStep;
  const int64_t panelStep = block.panelStep;
  const float* const firstPanel = block.b + area.left / kPanelWidth * panelStep;
  float* out = block.out;
  const int64_t* outRows = block.outRows;

  // A model's weights are seldom in a near cache. The first rows fetch the next tile's, and each of
  // the others a share of the next block's.
  const int64_t sharers = (area.bottom - area.top) / kRows - 1;
  const int64_t share = ceilDiv(kPanelWidth, std::max<int64_t>(sharers, 1));
  int64_t lead = kVectors / 2 * panelStep;
  int64_t fetchStep = kPanelWidth;
  int64_t nextLead = block.toNext;
  const int64_t shareLength = block.runs.empty() ? 0 : share * block.runs[0].length;
  for (int64_t top = area.top; top < area.bottom; top += kRows) {
    std::array<const float*, kRows> a;
    for (int row = 0; row < kRows; ++row) a[row] = block.a + block.aRows[top + row];
    const float* panel = firstPanel;

    for (int64_t column = area.left; column < area.right; column += kVectors * kLanes) {
      Floats sums[kRows][kVectors];
      clearSums(sums);
      for (const TileRun& run : block.runs) {
        int64_t inA = run.a + (kForm == TileForm::depthwise ? column : 0);
        const float* b = panel + run.b;
        if constexpr (kForm == TileForm::adjacent) {
          int64_t ahead = run.b + lead;
#pragma GCC unroll 4
          for (const int64_t end = inA + run.length; inA != end; ++inA, b += bStep) {
            for (int i = 0; i < kVectors / 2; ++i) prefetch<2>(panel + i * panelStep, ahead);
            ahead += fetchStep;
            addTerm<kForm>(sums, a.data(), inA, b, panelStep);
          }
        } else {
          for (int64_t left = run.length; left > 0; --left, inA += aStep, b += bStep) {
            // A wider tile reads enough panels at once to keep the memory busy.
            if constexpr (kVectors == 2) prefetch<2>(b, panelStep);
            addTerm<kForm>(sums, a.data(), inA, b, panelStep);
          }
        }
      }
      storeSums(sums, [&](int row) { return outRows[top + row]; },
                {out, kRows, column, area.right - column, block.epilogue, block.addsToOut});
      panel += kVectors / 2 * panelStep;
    }
    lead = std::exchange(nextLead, nextLead + shareLength);
    fetchStep = share;
  }
}

/// Covers an area of no more than `kRows` rows.
template <TileForm kForm, int kRows, int kVectors>
void sumLastRows(const TileBlock& block, TileArea area) {
  if constexpr (kRows > 0) {
    if (area.bottom - area.top < kRows) return sumLastRows<kForm, kRows - 1, kVectors>(block, area);
    // Few rows need more columns, or each addition would wait for the one before.
    if constexpr (kVectors % 2 == 0 && kRows * kVectors <= 4) {
      constexpr int kWide = 8 / kRows;
      const int64_t end = area.right - (area.right - area.left) % (kWide * kLanes);
      sumTiles<kForm, kRows, kWide>(block, {area.top, area.bottom, area.left, end});
      area.left = end;
    }
    sumTiles<kForm, kRows, kVectors>(block, area);
  }
}

template <TileForm kForm, int kRows, int kVectors>
void sumColumns(const TileBlock& block, int64_t left, int64_t right) {
  const int64_t rows = std::ssize(block.aRows);
  const int64_t bottom = rows - rows % kRows;
  if (kForm == TileForm::strided && block.aStep == 1 && block.bStep == kPanelWidth) {
    sumTiles<TileForm::adjacent, kRows, kVectors>(block, {0, bottom, left, right});
  } else {
    sumTiles<kForm, kRows, kVectors>(block, {0, bottom, left, right});
  }
  sumLastRows<kForm, kRows - 1, kVectors>(block, {bottom, rows, left, right});
}

void sumTileBlock(const TileBlock& block) {
  int64_t left = block.firstColumn;
  int64_t vectors = ceilDiv(block.endColumn - left, kLanes);
  const auto cover = [&](auto sum, int64_t some) {
    if (some <= 0) return;
    sum(block, left, std::min(block.endColumn, left + some * kLanes));
    left += some * kLanes;
    vectors -= some;
  };
  if (block.isDepthwise) {
    cover(sumColumns<TileForm::depthwise, kTileRows, 2>, vectors / 2 * 2);
    return cover(sumColumns<TileForm::depthwise, kTileRows, 1>, vectors);
  }
  if (vectors == 1) return cover(sumColumns<TileForm::strided, 8, 1>, 1);
  // A tile of one vector loads too much to be quick, so an odd one joins the two before it.
  const int64_t odd = vectors % 2 * 3;
  if constexpr (kRegisters == 32) {
    cover(sumColumns<TileForm::strided, kTileRows, 4>, (vectors - odd) / 4 * 4);
  }
  cover(sumColumns<TileForm::strided, kTileRows, 2>, vectors - odd);
  cover(sumColumns < TileForm::strided, kRegisters == 32 ? kTileRows : 4, 3 >, odd);
}

void finishLine(std::span<float> sums, const TileEpilogue& epilogue, int64_t column,
                bool isOneColumn) {
  for (int64_t i = 0; i < std::ssize(sums); i += kLanes) {
    const auto at = [&](const float* values, int64_t /*lane*/) HWY_ATTR {
      return isOneColumn ? splat(values[column]) : hn::LoadU(df, values + column + i);
    };
    const int64_t room = std::ssize(sums) - i;
    storeWithin(finished(loadWithin(&sums[i], room), epilogue, at, i),
                reinterpret_cast<Word*>(&sums[i]), room);
  }
}

template <int kColumns>
void sumNarrowColumns(const TileBlock& block, int64_t left) {
  constexpr int kRows = 4;
  const int64_t rows = std::ssize(block.aRows);
  const float* b = block.b + left * block.panelStep;
  std::array<std::array<float, kBlockRows>, kColumns> totals;
  for (int64_t top = 0; top < rows; top += kRows) {
    std::array<const float*, kRows> a;
    for (int i = 0; i < kRows; ++i) a[i] = block.a + block.aRows[std::min(top + i, rows - 1)];
    [[maybe_unused]] const int64_t below =
        block.aRows[std::min(top + kRows, rows - 1)] - block.aRows[top];
    Floats sums[kRows][kColumns];
    clearSums(sums);
    for (const TileRun& run : block.runs) {
      const auto add = [&](int64_t term, const auto& kept) HWY_ATTR {
        forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
          const float* weights = b + lane / kLanes * block.panelStep + run.b + term;
          sum = hn::MulAdd(kept(hn::LoadU(df, a[row] + run.a + term)), kept(hn::LoadU(df, weights)),
                           sum);
        });
      };
      int64_t term = 0;
      for (; term + kLanes <= run.length; term += kLanes) {
        if constexpr (kColumns == 1) {
          for (const float* row : a) prefetch(row, below + run.a + term);
        }
        add(term, [](Floats all) HWY_ATTR { return all; });
      }
      if (term == run.length) continue;
      const auto inside = hn::FirstN(df, run.length - term);
      add(term, [&](Floats some) HWY_ATTR { return hn::IfThenElseZero(inside, some); });
    }
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
      totals[lane / kLanes][top + row] = hn::GetLane(hn::SumOfLanes(df, sum));
    });
  }
  for (int i = 0; i < kColumns; ++i) {
    float* out = block.out + left + i;
    if (block.addsToOut) {
      for (int64_t row = 0; row < rows; ++row) totals[i][row] += out[block.outRows[row]];
    }
    TileEpilogue epilogue = block.epilogue;
    std::array<float, kBlockRows + kMaxLanes> residual;
    if (epilogue.hasResidual) {
      for (int64_t row = 0; row < rows; ++row) {
        residual[row] = epilogue.residual[block.outRows[row] + left + i];
      }
      epilogue.residual = residual.data();
    }
    finishLine(std::span(totals[i]).first(rows), epilogue, left + i, true);
    for (int64_t row = 0; row < rows; ++row) out[block.outRows[row]] = totals[i][row];
  }
}

void sumNarrowBlock(const TileBlock& block) {
  int64_t left = block.firstColumn;
  for (; block.endColumn - left >= 3; left += 3) sumNarrowColumns<3>(block, left);
  if (block.endColumn - left == 2) sumNarrowColumns<2>(block, left);
  if (block.endColumn - left == 1) sumNarrowColumns<1>(block, left);
}

/// Packs the leading rows of a whole panel whose columns each lie side by side, and counts them.
int64_t packByTransposing([[maybe_unused]] const float* in, [[maybe_unused]] int64_t rows,
                          [[maybe_unused]] int64_t columnStep, [[maybe_unused]] float* out) {
  int64_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d4;
  for (; row + 4 <= rows; row += 4) {
    for (int64_t i = 0; i < kPanelWidth; i += 4) {
      const auto column = [&](int64_t j)
                              HWY_ATTR { return hn::LoadU(d4, in + (i + j) * columnStep + row); };
      const auto lowEven = hn::InterleaveLower(d4, column(0), column(2));
      const auto lowOdd = hn::InterleaveLower(d4, column(1), column(3));
      const auto highEven = hn::InterleaveUpper(d4, column(0), column(2));
      const auto highOdd = hn::InterleaveUpper(d4, column(1), column(3));
      float* to = out + row * kPanelWidth + i;
      hn::StoreU(hn::InterleaveLower(d4, lowEven, lowOdd), d4, to);
      hn::StoreU(hn::InterleaveUpper(d4, lowEven, lowOdd), d4, to + kPanelWidth);
      hn::StoreU(hn::InterleaveLower(d4, highEven, highOdd), d4, to + 2 * kPanelWidth);
      hn::StoreU(hn::InterleaveUpper(d4, highEven, highOdd), d4, to + 3 * kPanelWidth);
    }
  }
#endif
  return row;
}

void packPanels(const float* in, int64_t rows, int64_t columns, int64_t rowStep, int64_t columnStep,
                float* out, int64_t panelStep) {
  for (int64_t left = 0; left < columns; left += kPanelWidth, out += panelStep) {
    const int64_t width = std::min(kPanelWidth, columns - left);
    const float* panel = in + left * columnStep;
    const bool transposes = width == kPanelWidth && rowStep == 1;
    int64_t row = transposes ? packByTransposing(panel, rows, columnStep, out) : 0;
    for (; row < rows; ++row) {
      const float* from = panel + row * rowStep;
      float* to = out + row * kPanelWidth;
      if (width == kPanelWidth && columnStep == 1) {
        hn::StoreU(hn::LoadU(df, from), df, to);
        hn::StoreU(hn::LoadU(df, from + kLanes), df, to + kLanes);
      } else {
        for (int64_t i = 0; i < kPanelWidth; ++i) to[i] = i < width ? from[i * columnStep] : 0;
      }
    }
  }
}

}  // namespace

const TileTable* tileFunctions() {
  static constexpr TileTable kTable{kPanelWidth, sumTileBlock, sumNarrowBlock, finishLine,
                                    packPanels};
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

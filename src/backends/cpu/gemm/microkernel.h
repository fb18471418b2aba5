// The vector code under all matrix products and convolutions.
#pragma once

#include <span>

#include "backends/cpu/gemm/epilogue.h"
#include "base/dtype.h"

namespace weft::cpu {

/// Most tiles of sums are this many rows by two vectors, which with their operands fill 16
/// registers, or by four where there are 32.
inline constexpr int64_t kTileRows = 6;

/// The rows of a block that whole tiles of any shape cover.
inline constexpr int64_t kTileRowsMultiple = 12;

/// The most rows of a block.
inline constexpr int64_t kBlockRows = 16 * kTileRowsMultiple;

/// The most terms that a tile sums at once. Its share of a then stays in the L1 cache.
inline constexpr int64_t kChunkTerms = 256;

/// Evenly spaced terms of a sum, by the offsets of the first one's factors.
struct TileRun {
  int64_t a;
  int64_t b;
  int64_t length;
};

/// A block of sums. For each row r and column c, it sums over the terms t of all runs:
///   a[aRows[r] + t's offset in a] * b[t's offset in b + c's place in the panels]
/// If it is depthwise, c is added to the index in a as well. Both operands may be read for a vector
/// past their end.
template <class T>
struct BlockOfSums {
  const T* a;
  const T* b;
  T* out;
  std::span<const int64_t> aRows;
  const int64_t* outRows;
  std::span<const TileRun> runs;
  int64_t aStep;  ///< Between the terms of a run.
  int64_t bStep;
  int64_t panelStep;    ///< In b, from one panel of columns to the next.
  int64_t firstColumn;  ///< The first of a panel.
  int64_t endColumn;
  bool isDepthwise = false;
  bool addsToOut = false;
  /// In b, from this block to the one that is likely to be next, which is fetched meanwhile.
  int64_t toNext = 0;
  TileEpilogue epilogue = {};  ///< Empty while the sums are unfinished.
};

using TileBlock = BlockOfSums<float>;

/// For float32.
struct TileTable {
  /// The columns of a panel: two vectors.
  int64_t panelWidth;
  /// Each lane sums for one column, term by term, so no tile's shape shows in the bits.
  void (*sum)(const TileBlock& block);
  /// For too few columns to fill the lanes, which share out the terms instead. Both steps must be
  /// 1, and each column is a panel.
  void (*sumNarrow)(const TileBlock& block);
  /// Applies all of an epilogue but its program to the result's first sums, which lie in one
  /// column, or else in consecutive ones.
  void (*finish)(std::span<float> sums, const TileEpilogue& epilogue, int64_t column,
                 bool isOneColumn);
  /// Copies `rows` rows of `columns` into panels, in each of which they follow one another.
  void (*pack)(const float* in, int64_t rows, int64_t columns, int64_t rowStep, int64_t columnStep,
               float* out, int64_t panelStep);
};

/// For the best SIMD target that this CPU has.
const TileTable& tileTable();

/// The other dtypes share one plain tile, which takes no epilogue. Integers wrap.
void sumPlainly(const BlockOfSums<int32_t>& block);
void sumPlainly(const BlockOfSums<int64_t>& block);
void sumPlainly(const BlockOfSums<double>& block);

/// A row of one of its panels.
inline constexpr size_t kPlainPanelBytes = HostBuffer::kPadding;

/// Calls `f` with a value of the type of a product's elements.
template <class F>
void withProductType(DType dtype, F&& f) {
  withElementType<float, double, int32_t, int64_t>(dtype, f);
}

}  // namespace weft::cpu

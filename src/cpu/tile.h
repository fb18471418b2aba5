// The vector code under all matrix products and convolutions.
#pragma once

#include <span>

#include "kernel/epilogue.h"

namespace weft::cpu {

/// A tile of sums is this many rows by two vectors. With its operands it fills 16 registers.
inline constexpr int64_t kTileRows = 6;

/// A kernel's epilogue, and its data.
struct TileEpilogue : kernel::Epilogue {
  TileEpilogue() = default;
  TileEpilogue(const kernel::Epilogue& epilogue, const Arrays& inputs)
      : Epilogue(epilogue),
        bias(hasBias ? inputs[2].host().data<float>() : nullptr),
        slopes(hasSlopes ? inputs[3].host().data<float>() : nullptr) {}

  /// What the tile does to its vectors, for one sum.
  float operator()(float sum, int64_t column) const {
    if (hasBias) sum += bias[column];
    if (hasSlopes && sum < 0) sum *= slopes[column];
    return sum < low ? low : sum > high ? high : sum;
  }

  const float* bias = nullptr;
  const float* slopes = nullptr;
};

/// Evenly spaced terms of a sum, by the offsets of the first one's factors.
struct TileRun {
  int64_t a;
  int64_t b;
  int64_t length;
};

/// A block of sums. For each row r and column c, it sums over the terms t of all runs:
///   a[aRows[r] + t's offset in a] * b[t's offset in b + c's place in the panels]
/// If it is depthwise, c is added to the index in a as well. Both operands may be read for a vector
/// past their last column.
struct TileBlock {
  const float* a;
  const float* b;
  float* out;
  std::span<const int64_t> aRows;
  const int64_t* outRows;
  std::span<const TileRun> runs;
  int64_t aStep;  ///< Between the terms of a run.
  int64_t bStep;
  int64_t panelStep;    ///< In b, from one panel of columns to the next.
  int64_t firstColumn;  ///< The first of a panel.
  int64_t endColumn;
  bool isDepthwise;
  bool addsToOut;
  const TileEpilogue* epilogue;  ///< Null while the sums are unfinished.
};

struct TileTable {
  /// The columns of a tile.
  int64_t panelWidth;
  void (*sum)(const TileBlock& block);
  /// Copies `rows` rows of `columns` into panels, in each of which they follow one another.
  void (*pack)(const float* in, int64_t rows, int64_t columns, int64_t rowStep, int64_t columnStep,
               float* out, int64_t panelStep);
  /// The dot products of `vector` with `count` consecutive rows of its length.
  void (*dots)(const float* rows, int64_t count, const float* vector, int64_t length, float* out);
};

/// For the best SIMD target that this CPU has.
const TileTable& tileTable();

}  // namespace weft::cpu

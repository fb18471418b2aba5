// The vector code that widens a coded matrix, for each SIMD target.
#pragma once

#include "backends/cpu/simd/lanes.h"
#include "ir/nn/window.h"
#include "ir/quantized/small_weights.h"

namespace weft::cpu {

struct CodedWeights : ir::CodedMatrix {
  /// The place of an element's scale.
  int64_t blockOf(int64_t row, int64_t column) const {
    return row / blockRows * blocksPerRow + column / blockColumns;
  }
  float zeroOf(int64_t block) const { return zeros != nullptr ? zeros[block] : commonZero; }

  const uint8_t* codes;
  const float* scales;  ///< Null for floats.
  const float* zeros;   ///< Null if they are all the common one.
  float commonZero;
};

/// So many floats past the end of a widened run may be written over.
inline constexpr int64_t kWideningSlack = 2 * kMaxLanes;

/// The most rows of x that share one widening in registers, and the most columns of their result.
inline constexpr int64_t kFewRows = 4;
inline constexpr int64_t kStripColumns = 256;

struct FewRowsProduct {
  const float* x;
  int64_t rows;
  ir::IndexRange columns;
  float* out;  ///< The first row's start. Both are dense matrices.
};

struct CodedLoops {
  /// A packed run starts at an even column.
  void (*widen)(const CodedWeights& weights, int64_t row, ir::IndexRange columns, float* out);
  /// x times the weights. Their blocks are one column wide or whole rows, and they aren't packed.
  void (*multiply)(const CodedWeights& weights, const FewRowsProduct& product);
  /// x times their transpose. Their blocks are whole rows or whole runs.
  void (*multiplyTransposed)(const CodedWeights& weights, const FewRowsProduct& product);
  /// The terms that it takes at once. For packed weights, each whole run of x must hold its even
  /// terms and then its odd ones.
  int64_t run;
};

const CodedLoops& codedLoops();

}  // namespace weft::cpu

// The vector code of one kind of reduction on one dtype.
#pragma once

#include <weft/program.h>

#include "backends/cpu/simd/lanes.h"

namespace weft::cpu {

/// A reduction that spans blocks keeps partial results, which are wider than words where that
/// helps: doubles for float sums, and a value with its index for argMin and argMax.
struct Reducer {
  size_t partialBytes;

  /// Reduces whole [rows, columns] slabs within a block, to final results.
  void (*fold)(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out);

  /// Combines a row into a row of words, which is cheaper than `accumulate` but rounds. It may
  /// write up to kMaxLanes words past the row. Null where a word can't hold a partial result.
  void (*combine)(Word* words, const Word* in, int64_t columns);

  void (*reset)(void* partials, int64_t count);

  /// Adds some rows of one slab, within a block, to a row of partial results.
  void (*accumulate)(void* partials, const Word* in, int64_t rows, int64_t columns,
                     int64_t firstRow);

  /// Adds rows of partial results, `stride` apart, to one.
  void (*merge)(void* partials, const void* in, int64_t rows, int64_t columns, int64_t stride);

  void (*finish)(const void* partials, int64_t count, Word* out);

  int64_t resultWords = 1;  ///< An int64 or a float64 takes two.
};

/// For the best SIMD target that this CPU has. bool is reduced as int32. No dtype is narrow.
Reducer findReducer(Reduction::Kind kind, DType dtype);

}  // namespace weft::cpu

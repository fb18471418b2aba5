// What convolutions share with matrix products.
#pragma once

#include "backends/webgl/kernels/tiles.h"

namespace weft::webgl {

/// For sums of products. The largest has 64 floats, about as many as a GPU has registers to spare.
inline constexpr std::array<SumTile, 4> kProductTiles{{{1, 1}, {4, 1}, {4, 2}, {8, 2}}};

/// Rows of length `depth`, and matrices [depth, columns] to multiply them by. A step takes a texel
/// of a row, so rows that don't start a texel are laid out anew. The matrices are read where they
/// lie: with few rows, copying them would cost more than the product.
class Factors {
 public:
  /// If `isTransposed`, the matrices are stored as [columns, depth]. With `groups`, so many rows
  /// lie side by side, and so do matrices on their inner axis; `int group` then chooses among them.
  Factors(const BufferPtr& rows, const BufferPtr& matrices, int64_t depth, int64_t columns,
          bool isTransposed, int64_t groups = 1);

  int64_t steps() const { return texelsFor(depth_); }

  /// Writes a loop over the steps from `int k` up to `int stop`, with the matrix `int matrix`. The
  /// tile's places take every `spacing`th row from `int row` on. If `isMasked`, place r adds
  /// nothing unless `bool inside{r}`.
  void writeLoop(Shader& shader, const SumTile& tile, int64_t spacing, bool isMasked) const;

  /// Computes `sharedSums`, with no groups. `locate` writes statements that declare `int row`,
  /// `matrix` and `k` for `int line`, `x` and the step `nth`, and if `isMasked` set `bool inside`.
  BufferPtr multiplyShared(const Sums& sums, const ir::EpiloguePlan& epilogue, Inputs inputs,
                           bool isMasked, const std::function<void(Shader&)>& locate) const;

 private:
  /// Defines `A(texel)`, and `B(i, n)` for the matrices' four elements from `i + 4 * n` on.
  void defineReaders(Shader& shader) const;
  int64_t inner() const { return isTransposed_ ? depth_ : columns_; }

  int64_t depth_;
  int64_t columns_;
  int64_t groups_;
  bool isTransposed_;
  BufferPtr rows_;
  BufferPtr matrices_;
};

}  // namespace weft::webgl

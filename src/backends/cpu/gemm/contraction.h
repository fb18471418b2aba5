// The one computation behind matrix products, convolutions and their gradients:
//   out[row, column] = the sum over terms of a[row's offset + term's offset] * b[term's row,
//   column]
// The first operand is read where it lies, so a convolution copies no patches.
#pragma once

#include <algorithm>

#include "backends/cpu/gemm/microkernel.h"
#include "backends/cpu/gemm/packing.h"

namespace weft::cpu {

/// A place in the first operand, in elements, and a row of the result or of the second operand.
struct GridPoint {
  int64_t offset = 0;
  int64_t row = 0;
};

/// Evenly spaced points on up to four axes, in row-major order. It starts as a single point.
class PointGrid {
 public:
  /// Adds an innermost axis, whose first point is `start` further on.
  void addAxis(int64_t length, GridPoint step, GridPoint start = {});

  int64_t size() const { return size_; }

  /// From one point of a run to the next.
  GridPoint step() const { return axes_[last_].step; }

  int64_t runLength() const { return axes_[last_].length; }

  /// Calls `visit(first, length)` on runs that cover the points from `begin` to `end`.
  template <class Visit>
  void forEachRun(int64_t begin, int64_t end, const Visit& visit) const {
    while (begin < end) {
      GridPoint first = origin_;
      int64_t rest = begin;
      for (int i = last_; rest > 0; rest /= axes_[i--].length) {
        first.offset += rest % axes_[i].length * axes_[i].step.offset;
        first.row += rest % axes_[i].length * axes_[i].step.row;
      }
      const int64_t length =
          std::min(end - begin, axes_[last_].length - begin % axes_[last_].length);
      visit(first, length);
      begin += length;
    }
  }

 private:
  struct GridAxis {
    int64_t length = 1;
    GridPoint step;
  };

  GridPoint origin_;
  std::array<GridAxis, 4> axes_;
  int last_ = 0;
  int64_t size_ = 1;
};

/// Rows of the result that all sum the same terms.
struct ContractionPiece {
  PointGrid rows;
  PointGrid terms;
};

struct Contraction {
  const float* a;
  MatrixStack b;
  /// No two share a row. Rows that none has are 0, and then there must be no epilogue.
  std::span<const ContractionPiece> pieces;
  int64_t rows;
  /// Whether each column has its own elements of a, which follow those of the column before.
  bool isDepthwise = false;
  TileEpilogue epilogue = {};
};

/// Writes the result, which must not be empty. Both operands must lie in a `HostBuffer`, for its
/// padding. The order of the additions doesn't depend on the number of threads.
void contract(const Contraction& contraction, float* out);

/// Sums in double `count` arrays like `out`, which lie `step` apart.
void addParts(const float* parts, int64_t count, int64_t step, std::span<float> out);

}  // namespace weft::cpu

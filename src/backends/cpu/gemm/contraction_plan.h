// Which terms a contraction sums, and how it is cut into tasks, each of which is one part of the
// sums of one block.
#pragma once

#include "backends/cpu/gemm/microkernel.h"
#include "backends/cpu/gemm/packing.h"
#include "base/memory/thread_scratch.h"
#include "ir/nn/window.h"

namespace weft::cpu {

/// One of so many parts of a length, which start at multiples of a unit and differ by one at most.
ir::IndexRange evenPart(int64_t length, int64_t unit, int64_t parts, int64_t part);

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

  /// The points whose row is less than this one. Rows must rise from point to point.
  int64_t countAbove(int64_t row) const;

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

using ContractionPieces = SmallVector<ContractionPiece, 1>;

/// For a result that is not empty.
struct ContractionLayout {
  MatrixStack b;
  /// No two share a row. The sums of rows that none has are 0.
  ContractionPieces pieces;
  int64_t rows;
  /// Whether each column has its own elements of a, which follow those of the column before.
  bool isDepthwise = false;
  /// In a, from one of b's groups to the next. Their results lie side by side in each row.
  int64_t groupStep = 0;
};

/// The multiplications that take about as long as one element of plain work.
inline constexpr int64_t kTermsPerElement = 16;

/// How the sums are taken. It doesn't depend on the number of threads, and so neither do their
/// bits. Three stages keep a long sum accurate: a chunk of terms in registers, the chunks of a part
/// in the result, and the parts in double. Only float32 needs more than one part.
struct SumPlan {
  SumPlan(const ContractionLayout& job, int64_t lanes);

  bool isNarrow;      ///< Whether the lanes share out a sum's terms, for want of columns.
  int64_t rows = 0;   ///< Of all the pieces.
  int64_t terms = 1;  ///< Of the longest sum.
  int64_t chunkTerms;
  int64_t partTerms;
  int64_t parts;
  int64_t groupWidth;  ///< Tasks count columns as if each group had so many, and started a panel.
};

struct ContractionTask {
  const ContractionPiece& piece;
  ir::IndexRange rows;  ///< Of the piece.
  ir::IndexRange columns;
  int64_t part;
};

/// The rows of the result that a task makes, from all the pieces that have any of them. That keeps
/// what a piece reads and writes in the cache of the core that needs it for the next. It is 0 if
/// tasks should be blocks of one piece.
int64_t rowsInBand(const ContractionLayout& job, const SumPlan& sums);

/// It suits the number of threads, so it is made for each run.
class TaskPlan {
 public:
  TaskPlan(const ContractionLayout& job, const SumPlan& sums, int64_t lanes);

  int64_t size() const { return parts_ * rowBlocks_ * columnBlocks_; }
  ContractionTask operator[](int64_t task) const;

  /// A task's, for `parallelFor`.
  int64_t weight() const { return ceilDiv(work_, std::max<int64_t>(size(), 1)); }

 private:
  const ContractionLayout& job_;
  int64_t parts_;
  int64_t columns_;
  int64_t work_;
  bool splitsRows_;  ///< Whether each thread's tasks have their own rows, or their own columns.
  int64_t rowUnit_;  ///< Blocks start at multiples of these.
  int64_t columnUnit_;
  int64_t rowBlocks_ = 0;
  ScratchArray<int64_t> rowBlockEnds_;  ///< For each piece, its blocks and those before them.
  int64_t columnBlocks_;
};

}  // namespace weft::cpu

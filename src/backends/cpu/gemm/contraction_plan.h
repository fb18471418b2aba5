// How a contraction is cut into tasks, each of which is one part of the sums of one block.
#pragma once

#include "backends/cpu/gemm/contraction.h"
#include "ir/nn/window.h"

namespace weft::cpu {

/// The multiplications that take about as long as one element of plain work.
inline constexpr int64_t kTermsPerElement = 16;

/// How the sums are taken. It doesn't depend on the number of threads, and so neither do their
/// bits. Three stages keep a long sum accurate: a chunk of terms in registers, the chunks of a part
/// in the result, and the parts in double.
struct SumPlan {
  SumPlan(const Contraction& job, int64_t lanes);

  bool isNarrow;      ///< Whether the lanes share out a sum's terms, for want of columns.
  int64_t terms = 1;  ///< Of the longest sum.
  int64_t chunkTerms;
  int64_t partTerms;
  int64_t parts;
};

struct ContractionTask {
  const ContractionPiece& piece;
  ir::IndexRange rows;  ///< Of the piece.
  ir::IndexRange columns;
  int64_t part;
};

class TaskPlan {
 public:
  TaskPlan(const Contraction& job, const SumPlan& sums, int64_t lanes);

  int64_t size() const { return parts_ * rowBlocks_ * columnBlocks_; }
  ContractionTask operator[](int64_t task) const;

  /// The rows of all the pieces.
  int64_t rows() const { return rows_; }
  /// A task's, for `parallelFor`.
  int64_t weight() const { return ceilDiv(work_, std::max<int64_t>(size(), 1)); }

 private:
  const Contraction& job_;
  int64_t parts_;
  int64_t rows_ = 0;
  int64_t work_;
  bool splitsRows_;  ///< Whether each thread's tasks have their own rows, or their own columns.
  int64_t blockRows_;
  int64_t rowBlocks_ = 0;
  std::vector<int64_t> rowBlockEnds_;  ///< For each piece, its blocks and those of the ones before.
  int64_t blockColumns_;
  int64_t columnBlocks_;
};

}  // namespace weft::cpu

// The one computation behind matrix products, convolutions and their gradients:
//   out[row, column] = the sum over terms of a[row's offset + term's offset] * b[term's row,
//   column]
// The first operand is read where it lies, so a convolution copies no patches.
#pragma once

#include "backends/cpu/gemm/contraction_plan.h"

namespace weft::cpu {

class Contraction {
 public:
  /// Chooses how to sum and how to read b, which it packs now if it is known.
  Contraction(ContractionLayout layout, const KnownWeights& known);

  size_t scratchBytes() const {
    return partialBytes_ + (packsEachRun_ ? paddedBytes(panels_.bytes) : 0);
  }

  /// False if it has packed b once and for all.
  bool readsB() const { return !kept_; }

  /// Writes the result, in b's dtype. Only float32 has an epilogue. Both operands must be followed
  /// by a `HostBuffer`'s padding. The order of the additions doesn't depend on the number of
  /// threads.
  void run(const void* a, const void* b, const TileEpilogue& epilogue, void* out,
           void* scratch) const;

  /// Whether it can `runRows`.
  bool runsByRows() const { return scratchBytes() == 0 && sums_.rows == layout_.rows; }

  /// Writes some rows of a float32 result, on this thread.
  void runRows(const float* a, const float* b, const TileEpilogue& epilogue, float* out,
               ir::IndexRange rows, ProgramRunner& program) const;

 private:
  struct Operands;

  template <class T>
  void runTask(const ContractionTask& task, const Operands& operands) const;
  template <class T>
  void runAllTasks(const Operands& operands) const;
  void runBand(ir::IndexRange rows, const Operands& operands, ProgramRunner& program) const;
  void runProgram(const ContractionTask& task, float* out, ProgramRunner& program) const;

  const TileTable& tiles_;
  ContractionLayout layout_;
  int64_t panelWidth_;
  SumPlan sums_;
  size_t partialBytes_;
  int64_t rowStep_;  ///< Of b as the tile reads it: packed, or where it lies.
  int64_t panelStep_;
  int64_t groupStep_;
  PanelLayout panels_;
  KeptPanels kept_;
  bool packsEachRun_ = false;
};

/// Sums in double `count` arrays like `out`, which lie `step` apart.
void addParts(const float* parts, int64_t count, int64_t step, std::span<float> out);

}  // namespace weft::cpu

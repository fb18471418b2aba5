// An epilogue with its data: the part that a tile applies in registers, and the program that
// follows on each finished block.
#pragma once

#include "backends/cpu/elementwise/interpreter.h"
#include "backends/kernel.h"
#include "ir/linalg/epilogue.h"

namespace weft::cpu {

struct TileEpilogue : ir::Epilogue {
  bool isEmpty() const { return *this == Epilogue() && program == nullptr; }

  /// The same for the result from this element on, which is in this column.
  TileEpilogue from(int64_t element, int64_t column) const {
    TileEpilogue later = *this;
    if (hasScales) later.scales += column;
    if (hasBias) later.bias += column;
    if (hasSlopes) later.slopes += column;
    if (hasResidual) later.residual += element;
    later.origin += element;
    return later;
  }

  const float* scales = nullptr;
  const float* bias = nullptr;
  const float* slopes = nullptr;
  const float* residual = nullptr;
  const Schedule* program = nullptr;
  int64_t origin = 0;  ///< The program's index for the first element.
};

/// It holds what a `TileEpilogue` points to, for one run of a kernel.
class BoundEpilogue : public TileEpilogue {
 public:
  /// The inputs are the kernel's.
  BoundEpilogue(const ir::EpiloguePlan& plan, Inputs inputs);
  BoundEpilogue(const BoundEpilogue&) = delete;
  BoundEpilogue& operator=(const BoundEpilogue&) = delete;

 private:
  struct Operands {
    Operands(const Program& source, Inputs inputs);

    SmallVector<BufferPtr, 8> buffers;
    Schedule schedule;
  };

  std::optional<Operands> operands_;
};

/// One thread's means of running an epilogue's program. If there is none, it does nothing.
class ProgramRunner {
 public:
  explicit ProgramRunner(const TileEpilogue& epilogue) : origin_(epilogue.origin) {
    if (epilogue.program != nullptr) interpreter_.emplace(*epilogue.program);
  }

  explicit operator bool() const { return interpreter_.has_value(); }

  /// Replaces `count` sums of `out`, from `first` on.
  void run(float* out, int64_t first, int64_t count) {
    if (interpreter_) interpreter_->update(out + first, origin_ + first, count);
  }

 private:
  int64_t origin_;
  std::optional<Interpreter> interpreter_;
};

/// Runs the program, if there is one, in a pass of its own.
void runProgramOnAll(const TileEpilogue& epilogue, float* out, int64_t size);

}  // namespace weft::cpu

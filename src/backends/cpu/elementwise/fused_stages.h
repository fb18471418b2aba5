// Runs of ops that models are full of, which the CPU does in one stage with the same bits.
#pragma once

#include <weft/backend.h>

#include "backends/cpu/elementwise/stages.h"
#include "base/small_vector.h"

namespace weft::cpu {

/// How an instruction's value is computed.
struct Step {
  const OpCode* forms = nullptr;  ///< Null for an input, and for a value that nothing needs.
  std::array<int, kMaxOperands> args{-1, -1, -1};
  int uses = 0;  ///< As an argument of later steps.
};

using Steps = SmallVector<Step, 32>;

/// A step for each instruction. One that ends a fused stage takes the arguments of all of it.
Steps stepsOf(const Program& program, std::span<const BufferPtr> inputs, const StageTable& table);

}  // namespace weft::cpu

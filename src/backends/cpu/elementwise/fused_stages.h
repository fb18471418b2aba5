// Runs of ops that models are full of, which the CPU does in one stage with the same bits.
#pragma once

#include <weft/backend.h>

#include <vector>

#include "backends/cpu/elementwise/stages.h"

namespace weft::cpu {

/// How an instruction's value is computed.
struct Step {
  const OpCode* forms = nullptr;  ///< Null for an input, and for a value that nothing needs.
  std::array<int, kMaxOperands> args{-1, -1, -1};
  int uses = 0;  ///< As an argument of later steps.
};

/// A step for each instruction. One that ends a fused stage takes the arguments of all of it.
std::vector<Step> stepsOf(const Program& program, const Buffers& inputs, const StageTable& table);

}  // namespace weft::cpu

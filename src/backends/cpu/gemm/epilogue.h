#pragma once

#include "backends/kernel.h"
#include "ir/linalg/epilogue.h"

namespace weft::cpu {

/// A kernel's epilogue, and its data.
struct TileEpilogue : ir::Epilogue {
  TileEpilogue() = default;
  TileEpilogue(const ir::Epilogue& epilogue, Inputs inputs)
      : Epilogue(epilogue),
        bias(hasBias ? inputs[2].host().data<float>() : nullptr),
        slopes(hasSlopes ? inputs[3].host().data<float>() : nullptr) {}

  /// The same for the columns from this one on.
  TileEpilogue from(int64_t column) const {
    TileEpilogue later = *this;
    if (hasBias) later.bias += column;
    if (hasSlopes) later.slopes += column;
    return later;
  }

  const float* bias = nullptr;
  const float* slopes = nullptr;
};

}  // namespace weft::cpu

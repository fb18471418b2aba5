// 8-bit weights in the order in which a tile reads them.
#pragma once

#include "backends/constant.h"
#include "backends/cpu/quantized/tiles/tile.h"

namespace weft::cpu {

/// Where the elements of some matrices [depth, columns] lie in a buffer.
struct ByteMatrices {
  int64_t count;
  int64_t depth;
  int64_t columns;
  int64_t matrixStep;
  int64_t termStep;
  int64_t columnStep;
  bool areSigned = true;

  bool operator==(const ByteMatrices&) const = default;
};

/// Each matrix is cut into panels for the fastest tile, which are filled up with zeros. The weights
/// are signed: those of uint8 are less by 128. It doesn't own its memory.
struct IntegerPanels {
  explicit IntegerPanels(const ByteMatrices& given);

  size_t bytes() const;

  /// Fills `bytes()` at `memory`, and refers to them from then on.
  void pack(const HostBuffer& source, void* memory);

  /// Undoes that.
  void unpack(void* elements) const;

  int64_t panelBytes() const { return steps * termsPerStep(tile->form) * tile->panelWidth; }

  ByteMatrices matrices;
  const IntegerTile* tile;
  int64_t steps;
  int64_t panelsPerMatrix;
  int8_t* weights = nullptr;
  int32_t* columnSums = nullptr;  ///< For each column of each panel.
};

/// Of constant weights. Their buffer keeps them for every kernel that is prepared later, and a
/// model's weight then needs no other copy.
std::shared_ptr<const IntegerPanels> keptIntegerPanels(const ByteMatrices& matrices,
                                                       const Constant& source);

}  // namespace weft::cpu

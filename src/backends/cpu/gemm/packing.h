// The second operand of a contraction, in the order in which the tile reads it.
#pragma once

#include <functional>

#include "backends/kernel.h"
#include "base/memory/allocator.h"

namespace weft::cpu {

/// The rows of `count` consecutive matrices.
struct MatrixStack {
  int64_t count;
  int64_t rows;  ///< Of each.
  int64_t columns;
  bool isTransposed = false;  ///< Whether each is stored column by column.
  /// There are so many such stacks, side by side on the axis that is stored innermost.
  int64_t groups = 1;
  DType dtype = DType::float32;

  int64_t allColumns() const { return groups * columns; }
  bool operator==(const MatrixStack&) const = default;
};

/// What the prepare step knows of them.
struct KnownWeights {
  Constant values;  ///< The buffer that they fill, if it is constant.
  bool runsOnce = false;
};

/// A matrix cut into panels of a few columns, in each of which the rows follow one another.
struct PanelLayout {
  /// `panelWidth` is 1 or a tile's.
  PanelLayout(const MatrixStack& matrices, int64_t panelWidth);

  int64_t width;
  int64_t step;  ///< From one panel to the next.
  int64_t groupStep;
  size_t bytes;
};

void pack(const MatrixStack& matrices, const void* from, const PanelLayout& panels, void* to);

/// What is done to a filter before it is packed.
enum class PanelForm : uint8_t { plain, winograd, flippedWinograd };

using KeptPanels = std::shared_ptr<const Scratch>;

/// What `write` makes of constant weights. Their buffer keeps it for every kernel that is prepared
/// later. It is null if they aren't constant, for their first eager call, and if it would be a
/// second copy of very many. Plain panels take the place of a `Weight`'s elements.
KeptPanels keptPanels(const KnownWeights& known, const MatrixStack& matrices,
                      const PanelLayout& panels, PanelForm form,
                      const std::function<void(void* to)>& write);

}  // namespace weft::cpu

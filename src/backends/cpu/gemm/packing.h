// The second operand of a contraction, in the order in which the tile reads it.
#pragma once

#include <weft/buffer.h>

#include <functional>

#include "base/memory/allocator.h"

namespace weft::cpu {

/// The rows of `count` consecutive matrices.
struct MatrixStack {
  const float* data;
  int64_t count;
  int64_t rows;  ///< Of each.
  int64_t columns;
  bool isTransposed = false;          ///< Whether each is stored column by column.
  const HostBuffer* whole = nullptr;  ///< The buffer that they fill, if they do.
};

/// A matrix cut into panels of a few columns, in each of which the rows follow one another.
class Panels {
 public:
  /// With unset elements.
  Panels(int64_t rows, int64_t columns, int64_t width);
  /// `width` is 1 or a tile's.
  Panels(const MatrixStack& matrices, int64_t width);

  float* data() const { return memory_.as<float>(); }
  int64_t panelStep() const { return panelStep_; }
  int64_t bytes() const { return bytes_; }

 private:
  int64_t panelStep_;
  int64_t bytes_;
  Scratch memory_;
};

using PanelsPtr = std::shared_ptr<const Panels>;

/// What is done to a filter before it is packed.
enum class PanelForm : uint8_t { plain, winograd, flippedWinograd };

/// What `pack` makes of the matrices. Those that are used a second time are taken to be constant
/// weights, and unless they are very large their buffer then keeps it. If it isn't kept, it is made
/// only if `packsForOneUse`, and otherwise the result is null.
PanelsPtr panelsOf(const MatrixStack& matrices, int64_t width, PanelForm form, bool packsForOneUse,
                   const std::function<Panels()>& pack);

}  // namespace weft::cpu

// Tensors of long sums, as matrix products and convolutions are. Fetches cost more than arithmetic,
// so an invocation computes a tile of sums that share theirs.
#pragma once

#include <functional>

#include "backends/kernel.h"
#include "backends/webgl/shaders/shader.h"
#include "ir/linalg/epilogue.h"

namespace weft::webgl {

/// The sums of one invocation: `texels` neighbouring texels of channels, at `width` places on a
/// line.
struct SumTile {
  int width;
  int texels;

  int size() const { return width * texels; }
};

/// A result of shape [lines, width, channels], whose sums each take so many steps.
struct Sums {
  DType dtype = DType::float32;
  int64_t lines;
  int64_t width;
  int64_t channels;
  int64_t steps;
  int64_t spacing = 1;  ///< Between the places of a tile.
  /// Those to choose from. For fragment shaders, one must have one texel, and 1 or 4 places.
  std::span<const SumTile> tiles;
  /// Neighbouring places take turns through so many groups, each with aligned rows of its own in
  /// the epilogue's inputs. It divides `width` and `spacing`.
  int64_t groups = 1;
  /// Whether a work group computes a square of tiles together. Each of its invocations then takes
  /// the same steps, even if its own tile is outside the result.
  bool isShared = false;
};

/// Writes statements that add the steps from `int first` up to `int end` to a tile's sums. That of
/// place r and texel c is `T s{r}_{c}`. The tile starts at `int line`, `int x` and texel
/// `int column`, and may reach past the result's edges. `toT` makes a `T` of a texel's bits.
///
/// There is at least one step. Loops should test at their end, for llvmpipe runs the whole body of
/// a loop once more, with no effect, after a test at its start has failed.
using StepWriter = std::function<void(Shader& shader, const SumTile& tile)>;

/// Computes the sums. It is `given` the kernel's inputs, for the sake of the epilogue.
BufferPtr sumInTiles(const Sums& sums, const ir::EpiloguePlan& epilogue, Inputs given,
                     const StepWriter& writeSteps);

/// Defines `T name(int texel)`, which reads a buffer, and gives any value outside it.
void defineReader(Shader& shader, std::string_view name, const Buffer& buffer);

/// The texels that so many elements fill.
inline int64_t texelsFor(int64_t elements) { return (elements + 3) / 4; }

/// Rows of this length, with zeros added so that each starts a texel.
BufferPtr alignRows(const BufferPtr& buffer, int64_t length);

}  // namespace weft::webgl

// Sums of products through a work group's shared memory. A group of 16 x 16 invocations computes 64
// places by 64 channels. For four steps at a time, each invocation fetches one texel of each
// factor, and then reads the 32 that its own tile needs from shared memory.
#pragma once

#include "backends/webgl/kernels/tiles.h"

namespace weft::webgl {

/// Whether sums of products are better computed in this way. That takes a GPU with compute
/// shaders, and sizes that fill most of the groups.
bool suitsSharedTiles(int64_t width, int64_t channels, int64_t steps);

/// For tests: whether any sizes suit them, on any driver that has compute shaders.
void shareTilesAlways(bool always);

/// A result of shape [lines, width, channels]. The places of a line must share their right factor.
Sums sharedSums(DType dtype, int64_t lines, int64_t width, int64_t channels, int64_t steps);

/// Writes the shared variables, which stand outside any function.
void declareSharedTiles(Shader& shader);

/// Writes the steps, as a `StepWriter` must.
///
/// `fetch` writes statements that, for `int line`, `int x`, `int nth` (the step) and texel `int
/// column`, set `T a` to four terms of the left factor, and `T b` to what term `int j` of them is
/// multiplied by in four channels. If `isTransposed`, `b` is instead all four terms of channel `j`.
/// If `isMasked`, they set `bool inside` too, and a step that is not inside adds nothing.
void writeSharedSteps(Shader& shader, const Sums& sums, bool isTransposed, bool isMasked,
                      const std::function<void(Shader&)>& fetch);

}  // namespace weft::webgl

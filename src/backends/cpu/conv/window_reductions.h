// The sums and maxima of patches, from which pooling and dilation are made.
#pragma once

#include "backends/cpu/conv/patches.h"
#include "backends/cpu/simd/lanes.h"
#include "ir/nn/pool.h"

namespace weft::cpu {

/// Sets each target to the sum of its sources. `divisors` has one number for each output pixel of
/// an image, which divides that pixel as a target or as a source.
void sumPatches(const Patches& patches, Patches::Direction direction,
                std::span<const float> divisors, const HostBuffer& sources, HostBuffer& targets);

/// The arrays of a search for maxima. Only a `numbering` needs `indexes`.
struct MaxSearch {
  const Word* x;
  const Word* filter;
  ir::Numbering numbering;
  Word* maxima;
  Word* indexes;
};

/// Of tied elements the first wins. Without a `filter` to add to each window it skips NaN.
void searchPatches(const Patches& patches, bool isFloat, const MaxSearch& search);

/// The float32 arrays of max pooling's gradient, none of them empty.
struct MaxSpread {
  const Word* x;
  const Word* dy;
  Word* dx;
};

/// Sets dx to zeros, with each element of dy added at the first maximum of its window of x.
void scatterToMaxima(const ir::Window& window, const Patches& patches, const MaxSpread& job);

}  // namespace weft::cpu

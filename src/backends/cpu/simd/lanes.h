// The form in which the interpreter holds values.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::cpu {

/// A value while it is computed on: a float's bits, an int32, or a bool's 0 or 1. A narrow value is
/// widened to one word, and an int64 or a float64 takes two.
using Word = int32_t;

/// The most elements that are expanded, or reduced, at a time. A few blocks fit in the L1 cache.
inline constexpr int64_t kBlock = 2048;

/// The lanes of the widest vector. So many words may be read past the end of any block.
inline constexpr int64_t kMaxLanes = 16;

/// A program runs on a strip of this many vectors at a time, which is as many as the calling
/// conventions of x86-64 and Arm pass in registers.
inline constexpr int64_t kStripVectors = 8;
inline constexpr int64_t kMaxStrip = kStripVectors * kMaxLanes;

/// Where a stage finds an operand: in a block, which it moves along, or in repeats of a run, where
/// the mask wraps its index. A fixed strip holds one value's copies, or values set aside for later.
struct Lanes {
  const Word* data = nullptr;
  size_t indexMask = ~size_t{0};

  static Lanes fixed(const Word* strip) { return {strip, 0}; }
  bool isFixed() const { return indexMask == 0; }
  const Word* at(size_t index) const { return data + (index & indexMask); }
};

}  // namespace weft::cpu

// The form in which the block interpreter holds values, and the vector code that works on them.
#pragma once

#include <weft/program.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "program/op_table.h"

namespace weft::cpu {

/// Every value is 32 bits wide while it is computed on: a float's bits, an int32, or a bool's 0 or 1.
using Word = int32_t;

/// The most elements that a program works on at a time. A few such blocks fit in the L1 cache.
inline constexpr int64_t kBlock = 1024;

/// The lanes of the widest vector. So many words may be read past the end of any block.
inline constexpr int64_t kMaxLanes = 16;

/// How many copies of its value a uniform block holds: one turn of the widest unrolled loop.
inline constexpr int64_t kUniformWords = 4 * kMaxLanes;

/// A block of values. A uniform one has the same value throughout, and stores only a few copies.
struct Lanes {
  const Word* data = nullptr;
  size_t indexMask = ~size_t{0};

  static Lanes uniform(const Word* copies) { return {copies, 0}; }
  bool isUniform() const { return indexMask == 0; }
};

struct StepCall {
  std::array<Lanes, kMaxOperands> in;
  void* out = nullptr;  ///< Nothing is written past its `count` elements.
  size_t count = 0;
  bool stream = false;  ///< Write around the cache. `out` must then be aligned to a cache line.
  const Word* prefetch = nullptr;  ///< `count` words that will be wanted soon.
};

using StepFunction = void (*)(const StepCall& call);

/// The element-wise code for the best SIMD target that this CPU has.
struct StepTable {
  /// Each primitive on int32 (and bool), and on float32.
  std::array<std::array<StepFunction, 2>, kOpCount> ops{};
  /// From each of bool, int32 and float32 to each.
  std::array<std::array<StepFunction, 3>, 3> casts{};
  /// From words to the bytes in which bools are stored.
  StepFunction narrow = nullptr;
  /// Orders streamed stores before any later one.
  void (*fence)() = nullptr;

  /// `operands` is the dtype of the last operand.
  StepFunction find(Op op, DType operands, DType result) const {
    if (op == Op::cast) return casts[static_cast<size_t>(operands)][static_cast<size_t>(result)];
    return ops[static_cast<size_t>(op)][operands == DType::float32 ? 1 : 0];
  }
};

const StepTable& stepTable();

/// The code that brings inputs into blocks. Each may write up to kMaxLanes words past its result.
struct ExpandTable {
  void (*widen)(const bool* in, int64_t count, Word* out);
  void (*copy)(const Word* in, int64_t count, Word* out);
  /// Writes each of `rows` runs of `run` words `times` times.
  void (*repeat)(const Word* in, int64_t rows, int64_t run, int64_t times, Word* out);
};

const ExpandTable& expandTable();

/// The name of the SIMD target in use, such as "AVX2".
const char* simdTarget();

}  // namespace weft::cpu

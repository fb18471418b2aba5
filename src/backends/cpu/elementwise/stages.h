// A program as the CPU runs it: a chain of small functions, each of which works on an accumulator
// of several vectors and jumps to the next. Values thus stay in registers from op to op.
#pragma once

#include <weft/program.h>

#include <span>

#include "backends/cpu/simd/lanes.h"
#include "base/dtype.h"
#include "ir/elementwise/op_table.h"

namespace weft::cpu {

/// A stage's code for a whole strip, and for one vector. The real types depend on the SIMD target.
struct StageCode {
  void (*strip)() = nullptr;
  void (*vector)() = nullptr;

  explicit operator bool() const { return strip != nullptr; }
};

struct Stage {
  StageCode code;
  std::array<Lanes, kMaxOperands> in = {};  ///< For a store, the first is its destination.
  const UserFunction* user = nullptr;
};

/// An op as a plain loop, with no jumps, for when it is all of a program.
using Loop = void (*)(const std::array<Lanes, kMaxOperands>& in, Word* out, int64_t count,
                      bool stream);

/// An op on whole vectors, with nothing to set up. It may write as many words past `count` as it
/// may read: fewer than `kMaxLanes`.
using ShortLoop = void (*)(Word* out, int64_t count, const Word* a, const Word* b, const Word* c);

/// The forms of one op. Each has `chained[0]` and `few`, or `fresh`; the cheap ones have all.
struct OpCode {
  StageCode fresh;                              ///< Every operand is in memory.
  std::array<StageCode, kMaxOperands> chained;  ///< This operand is the accumulator.
  Loop alone = nullptr;
  ShortLoop few = nullptr;
};

/// A store's two forms.
struct StoreCode {
  StageCode thenGoOn;
  StageCode thenStop;  ///< Every chain ends with one.
};

/// The stages for the best SIMD target that this CPU has.
struct StageTable {
  /// Each primitive on int32 (and bool), and on float32.
  std::array<std::array<OpCode, 2>, kOpCount> ops{};
  /// To each dtype of up to 32 bits, from the same two.
  std::array<std::array<OpCode, 2>, kDTypeTraits.size()> casts{};

  /// Several ops on float32 in one stage, each rounded as it would be alone. No limit is NaN.
  struct FusedStages {
    OpCode atLeast;      ///< maximum(a, limit)
    OpCode sumAtLeast;   ///< maximum(a + b, limit)
    OpCode clamp;        ///< minimum(maximum(a, limit), limit)
    OpCode ramp;         ///< minimum(maximum(a + b, 0), limit), as in a hard swish
    OpCode productPlus;  ///< a * b + c
    OpCode scaledBelow;  ///< where(a < b, a * c, a)
  } fused;

  StageCode load;
  StoreCode store;
  StoreCode stream;  ///< Around the cache, to a destination that starts on a cache line.
  std::array<StoreCode, kDTypeTraits.size()> stores;  ///< As each dtype of up to 32 bits.

  /// Runs a chain on `count` elements, and prefetches along each of `ahead`. It writes nothing past
  /// them. With `mayRepeat` it may end on a strip that overlaps the one before.
  void (*run)(const Stage* chain, int64_t count, std::span<const Word* const> ahead,
              bool mayRepeat) = nullptr;

  /// Orders streamed stores before any later one.
  void (*fence)() = nullptr;

  const char* target = nullptr;  ///< Such as "AVX2".

  /// `operands` is the dtype of the last operand.
  const OpCode& find(Op op, DType operands, DType result) const {
    const auto& forms =
        op == Op::cast ? casts[static_cast<size_t>(result)] : ops[static_cast<size_t>(op)];
    return forms[isFloating(operands) ? 1 : 0];
  }

  const StoreCode& storeOf(DType dtype) const { return stores[static_cast<size_t>(dtype)]; }

  /// Runs one op by itself, and stores its results as `stored`.
  void runOne(const OpCode& forms, const std::array<Lanes, kMaxOperands>& in, DType stored,
              Word* out, int64_t count) const {
    if (forms.alone != nullptr && elementSize(stored) == sizeof(Word)) {
      return forms.alone(in, out, count, false);
    }
    const std::array<Stage, 3> chain{
        {{load, in}, {forms.chained[0], in}, {storeOf(stored).thenStop, {{{out}}}}}};
    run(chain.data(), count, {}, true);
  }
};

const StageTable& stageTable();

}  // namespace weft::cpu

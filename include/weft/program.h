// Programs: element-wise ops fused, for a backend to run in one pass over memory.
#pragma once

#include <weft/dtype.h>
#include <weft/shape.h>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace weft {

/// A row of the op table, or one of three instructions that only programs have.
enum class Op : uint8_t {
#define WEFT_ROW(name, ...) name,
#include <weft/elementwise.def>
  input,  ///< The program's input whose index is the first argument.
  cast,   ///< The first argument in the instruction's dtype.
  user,   ///< The program's `UserFunction` of two arguments.
};

/// One step of a broadcast: each `run` of consecutive elements stands `times` times in a row.
struct Repeat {
  int64_t run;
  int64_t times;

  /// Where the element at `index` of the repeated sequence came from.
  int64_t source(int64_t index) const { return index / (run * times) * run + index % run; }

  bool operator==(const Repeat&) const = default;
};

/// How an operand is stretched to its result's size, outermost step first. Taking a flat index
/// through `source` of each step in turn gives the operand's index. No step means no stretching.
using Broadcast = std::vector<Repeat>;

/// What `binaryKernel` was given: C++ for the CPU, GLSL for a GPU, or both.
struct UserFunction {
  /// Computes `count` results. Operands and results are float, or int32_t for int32 and bool.
  using Loop = std::function<void(const void* a, const void* b, void* out, int64_t count)>;

  std::string name;
  DType operands = DType::float32;
  DType result = DType::float32;
  Loop loop;
  std::string glsl;
  std::string packedGlsl;
};

struct Instruction {
  Op op;                    ///< A primitive; formulas have been expanded.
  DType dtype;              ///< Of the result. It is real, and narrow only for a cast or a choice.
  std::array<int, 3> args;  ///< Earlier instructions, or -1 where the op has fewer operands.

  bool operator==(const Instruction&) const = default;
};

/// A straight list of instructions, to be run for each flat index below `size`.
/// It has no shapes: a reshape changes nothing in it.
struct Program {
  int64_t size = 0;
  std::vector<Broadcast> inputs;
  std::vector<Instruction> code;
  std::vector<int> outputs;  ///< Instructions.
  std::shared_ptr<const UserFunction> user;
};

/// One pass of a reduction: [outer, rows, columns] becomes [outer, columns].
struct Fold {
  int64_t outer;
  int64_t rows;
  int64_t columns;
};

/// A reduction of a program's only output. No length in it is 0.
struct Reduction {
  enum class Kind : uint8_t { sum, prod, min, max, argMin, argMax };

  Kind kind;
  std::vector<Fold> folds;  ///< One for each group of adjacent axes, in the order to run them.

  bool givesIndices() const { return kind == Kind::argMin || kind == Kind::argMax; }
  int64_t resultSize() const { return folds.back().outer * folds.back().columns; }
};

}  // namespace weft

// Element-wise work on so few elements that planning it would cost far more than doing it.
#pragma once

#include <weft/buffer.h>

#include <vector>

#include "backends/cpu/elementwise/stages.h"

namespace weft::cpu {

/// Primitives on bool, int32 and float32, put together once and then run with nothing to look up or
/// allocate. Each is a pass of its own, with the same code and so the same bits as in any program.
class SmallProgram {
 public:
  static constexpr int64_t kMostElements = 256;

  /// An operand, a constant or the result of a step. The operands come first.
  struct Value {
    uint8_t place;
    DType dtype;
  };

  explicit SmallProgram(size_t operands) : operands_(operands), values_(operands) {}

  Value addConstant(double number, DType dtype);

  /// The last step gives the result.
  Value addStep(Op op, std::span<const Value> args, DType dtype);

  /// Whether it has few enough values to be run.
  bool fits() const { return values_ <= kMostValues; }

  /// Each operand is padded, and has as many elements as the result, or one. The result has memory
  /// of its own, whose padding may be written.
  template <size_t kCount>
  void run(std::array<const HostBuffer*, kCount> operands, HostBuffer& result) const {
    if (loop_ == nullptr) return runSteps(operands, result);
    std::array<const Word*, kMaxOperands> in{};
    for (size_t i = 0; i < kCount; ++i) {
      if (operands[i]->size() != result.size()) return runSteps(operands, result);
      in[i] = static_cast<const Word*>(operands[i]->bytes());
    }
    loop_(static_cast<Word*>(result.bytes()), result.size(), in[0], in[1], in[2]);
  }

  /// The same for any number of operands. It writes nothing past the result, which may be one.
  void runSteps(std::span<const HostBuffer* const> operands, HostBuffer& result) const;

 private:
  static constexpr size_t kMostValues = 40;
  using Words = std::array<Word, kMostElements>;

  struct Constant {
    uint8_t place;
    Words copies;
  };

  struct Step {
    ShortLoop loop;
    std::array<uint8_t, kMaxOperands> args;
    uint8_t place;
  };

  ShortLoop loop_ = nullptr;  ///< If the program is one plain loop over its operands.
  size_t operands_;
  size_t values_;
  std::vector<Constant> constants_;
  std::vector<Step> steps_;
};

}  // namespace weft::cpu

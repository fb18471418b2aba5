#include "backends/cpu/elementwise/small_program.h"

#include <algorithm>
#include <bit>

namespace weft::cpu {

SmallProgram::Value SmallProgram::addConstant(double number, DType dtype) {
  const Word word = dtype == DType::float32 ? std::bit_cast<Word>(toElement<float>(number))
                    : dtype == DType::int32 ? toElement<int32_t>(number)
                                            : Word{toElement<bool>(number)};
  Constant& constant = constants_.emplace_back();
  constant.place = static_cast<uint8_t>(values_++);
  constant.copies.fill(word);
  return {constant.place, dtype};
}

SmallProgram::Value SmallProgram::addStep(Op op, std::span<const Value> args, DType dtype) {
  Step step{
      stageTable().find(op, args.back().dtype, dtype).few, {}, static_cast<uint8_t>(values_++)};
  bool isPlain = steps_.empty() && args.size() == operands_ && dtype != DType::boolean;
  for (size_t i = 0; i < args.size(); ++i) {
    step.args[i] = args[i].place;
    isPlain &= args[i].place == i && args[i].dtype != DType::boolean;
  }
  loop_ = isPlain ? step.loop : nullptr;
  steps_.push_back(step);
  return {step.place, dtype};
}

void SmallProgram::runSteps(std::span<const HostBuffer* const> operands, HostBuffer& result) const {
  const int64_t size = result.size();
  const int64_t count = (size + kMaxLanes - 1) & -kMaxLanes;  // So no loop has a tail.
  alignas(64) std::array<Words, kMostValues> scratch;
  std::array<const Word*, kMostValues> values;

  for (size_t i = 0; i < operands.size(); ++i) {
    const bool isBool = operands[i]->dtype() == DType::boolean;
    const auto* bools = static_cast<const uint8_t*>(operands[i]->bytes());
    const auto* words = static_cast<const Word*>(operands[i]->bytes());
    values[i] = scratch[i].data();
    if (operands[i]->size() != size) {
      std::fill_n(scratch[i].begin(), count, isBool ? *bools : *words);
    } else if (isBool) {
      std::copy_n(bools, count, scratch[i].begin());
    } else {
      values[i] = words;
    }
  }
  for (const Constant& constant : constants_) values[constant.place] = constant.copies.data();

  for (const Step& step : steps_) {
    const auto& [a, b, c] = step.args;
    step.loop(scratch[step.place].data(), size, values[a], values[b], values[c]);
    values[step.place] = scratch[step.place].data();
  }
  const Word* last = values[steps_.back().place];
  if (result.dtype() == DType::boolean) {
    std::copy_n(last, size, static_cast<uint8_t*>(result.bytes()));
  } else {
    std::copy_n(last, size, static_cast<Word*>(result.bytes()));
  }
}

}  // namespace weft::cpu

#include "backends/cpu/backend.h"

#include <fmt/format.h>

#include "backends/backend_registry.h"
#include "backends/cpu/elementwise/interpreter.h"
#include "backends/cpu/reduce/reduce.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Whether the program is one op on arrays that are read in place.
bool isPlainLoop(const Schedule& schedule) {
  const auto isInPlace = [&](const BufferPtr& input) {
    return input->size() == schedule.program.size && elementSize(input->dtype()) == sizeof(Word) &&
           input->host()->isPadded();
  };
  return schedule.alone != nullptr && std::ranges::all_of(schedule.inputs, isInPlace);
}

/// With no interpreter to set up, and all that another core must fetch in one or two cache lines.
/// That is a fifth of the time of an op whose arrays fit in the L2 cache.
void runPlainLoop(const Schedule& schedule, int64_t length) {
  std::array<const Word*, kMaxOperands> in{};
  for (int i = 0; i < kMaxOperands; ++i) {
    const auto [kind, index] = schedule.chain[0].places[i];
    const bool isUsed = kind == Schedule::Place::Kind::input;
    in[i] = static_cast<const Word*>(schedule.inputs[isUsed ? index : 0]->host()->bytes());
  }
  const int64_t size = schedule.program.size;
  runTasks(ceilDiv(size, length),
           [in, size, length, out = static_cast<Word*>(schedule.outputs[0]->bytes()),
            loop = schedule.alone,
            fence = schedule.streams ? schedule.table.fence : nullptr](TaskQueue& queue) {
             while (const auto task = queue.next()) {
               const int64_t at = *task * length;
               loop({{{in[0] + at}, {in[1] + at}, {in[2] + at}}}, out + at,
                    std::min(length, size - at), fence != nullptr);
             }
             if (fence != nullptr) fence();
           });
}

class CpuBackend final : public Backend {
 public:
  CpuBackend() : Backend({.knowsAllDTypes = true}) {}

  std::string describe() const override {
    return fmt::format("{}, {} thread{}", stageTable().target, threadCount(),
                       threadCount() == 1 ? "" : "s");
  }

  bool runs(const Program& program) const override { return !program.user || program.user->loop; }

  Buffers map(const Program& program, const Buffers& inputs) override {
    Buffers results;
    std::vector<HostBuffer*> outputs;
    for (const int value : program.outputs) {
      auto output = std::make_shared<HostBuffer>(program.code[value].dtype, program.size);
      outputs.push_back(output.get());
      results.push_back(std::move(output));
    }
    mapInto(program, inputs, outputs);
    return results;
  }

  BufferPtr reduce(const Program& program, const Buffers& inputs,
                   const Reduction& reduction) override {
    const DType dtype =
        reduction.givesIndices() ? DType::int32 : program.code[program.outputs[0]].dtype;
    auto result = std::make_shared<HostBuffer>(dtype, reduction.resultSize());
    reduceInto(program, inputs, reduction, *result);
    return result;
  }

  bool apply(Op op, std::span<const HostBuffer* const> operands, HostBuffer& result) override {
    const int64_t size = result.size();
    std::array<std::array<Word, kMaxStrip>, kMaxOperands> copies;
    const auto lanesOf = [&](size_t i) {
      if (i >= operands.size()) return Lanes();
      const auto* words = static_cast<const Word*>(operands[i]->bytes());
      if (operands[i]->size() == size) return Lanes{words};
      std::fill_n(copies[i].begin(), std::min(roundUp(size, kMaxLanes), kMaxStrip), *words);
      return Lanes::fixed(copies[i].data());
    };
    for (const HostBuffer* operand : operands) {
      if (elementSize(operand->dtype()) != sizeof(Word)) return false;
    }
    if (isWide(result.dtype())) return false;

    const StageTable& table = stageTable();
    const OpCode& forms = table.find(op, operands.back()->dtype(), result.dtype());
    table.runOne(forms, {lanesOf(0), lanesOf(1), lanesOf(2)}, result.dtype(),
                 static_cast<Word*>(result.bytes()), size);
    return true;
  }
};

}  // namespace

void mapInto(const Program& program, std::span<const BufferPtr> inputs,
             std::span<HostBuffer* const> outputs) {
  const Schedule schedule(program, inputs, outputs);
  const int64_t length = roundUp(evenGrain(program.size, schedule.grain()), kBlock);
  if (isPlainLoop(schedule)) return runPlainLoop(schedule, length);
  runTasks(ceilDiv(program.size, length), [&](TaskQueue& queue) {
    Interpreter interpreter(schedule);
    while (const auto task = queue.next()) {
      interpreter.map(*task * length, std::min(program.size, (*task + 1) * length));
    }
  });
}

void registerBackend() {
  BackendRegistry::instance().add(kName, [] { return std::make_unique<CpuBackend>(); });
}

}  // namespace weft::cpu

#include "cpu/backend.h"

#include <fmt/core.h>

#include "base/threads.h"
#include "cpu/interpreter.h"
#include "cpu/reduce.h"
#include "kernel/backend_registry.h"

namespace weft::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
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
    const Schedule schedule(program, inputs, outputs);
    const int64_t share = roundUp(program.size / (int64_t{16} * threadCount()), kBlock);
    const int64_t length = std::max(schedule.grain(), share);
    runTasks(ceilDiv(program.size, length), [&](TaskQueue& queue) {
      Interpreter interpreter(schedule);
      while (const auto task = queue.next()) {
        interpreter.map(*task * length, std::min(program.size, (*task + 1) * length));
      }
    });
    return results;
  }

  BufferPtr reduce(const Program& program, const Buffers& inputs,
                   const Reduction& reduction) override {
    return std::make_shared<HostBuffer>(cpu::reduce(program, inputs, reduction));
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
      if (operand->dtype() == DType::boolean) return false;
    }

    const StageTable& table = stageTable();
    const OpCode& forms = table.find(op, operands.back()->dtype(), result.dtype());
    const std::array in{lanesOf(0), lanesOf(1), lanesOf(2)};
    auto* out = static_cast<Word*>(result.bytes());
    const bool isBool = result.dtype() == DType::boolean;
    if (forms.alone != nullptr && !isBool) {
      forms.alone(in, out, size, false);
    } else {
      const std::array<Stage, 3> chain{
          {{table.load, in},
           {forms.chained[0], in},
           {(isBool ? table.storeBools : table.store).thenStop, {{{out}}}}}};
      table.run(chain.data(), size, {}, true);
    }
    return true;
  }
};

}  // namespace

void registerBackend() {
  BackendRegistry::instance().add(kName, [] { return std::make_unique<CpuBackend>(); });
  registerViewKernels();
  registerAssembleKernels();
  registerIndexingKernels();
  registerUnrealKernels();
  registerMatMulKernels();
  registerConvKernels();
  registerDepthwiseKernels();
  registerPoolKernels();
  registerDilationKernels();
  registerNormalizeKernels();
  registerScatterKernels();
  registerSortKernels();
  registerScanKernels();
  registerCountKernels();
  registerResizeKernels();
  registerWarpKernels();
  registerSuppressionKernels();
  registerSparseKernels();
  registerRaggedKernels();
  registerStringsKernels();
#ifndef __EMSCRIPTEN__
  registerFourierKernels();
  registerTextKernels();
#endif
}

}  // namespace weft::cpu

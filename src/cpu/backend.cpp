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
    return fmt::format("{}, {} thread{}", simdTarget(), threadCount(), threadCount() == 1 ? "" : "s");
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

  BufferPtr reduce(const Program& program, const Buffers& inputs, const Reduction& reduction) override {
    return std::make_shared<HostBuffer>(cpu::reduce(program, inputs, reduction));
  }

  BufferPtr apply(Op op, DType dtype, int64_t size, std::span<const HostBuffer* const> operands) override {
    if (size > kBlock) return nullptr;
    StepCall call{.count = static_cast<size_t>(size)};
    std::array<std::array<Word, kUniformWords>, kMaxOperands> copies;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i]->dtype() == DType::boolean) return nullptr;
      call.in[i] = {static_cast<const Word*>(operands[i]->bytes())};
      if (operands[i]->size() == size) continue;
      copies[i].fill(*call.in[i].data);
      call.in[i] = Lanes::uniform(copies[i].data());
    }

    auto result = std::make_shared<HostBuffer>(dtype, size);
    const StepTable& table = stepTable();
    std::array<Word, kBlock + kMaxLanes> flags;
    call.out = dtype == DType::boolean ? flags.data() : result->bytes();
    table.find(op, operands.back()->dtype(), dtype)(call);
    if (dtype == DType::boolean) table.narrow({{{{flags.data()}}}, result->bytes(), call.count});
    return result;
  }
};

}  // namespace

void registerBackend() {
  BackendRegistry::instance().add(kName, [] { return std::make_unique<CpuBackend>(); });
  registerViewKernels();
  registerAssembleKernels();
  registerIndexingKernels();
  registerUnrealKernels();
}

}  // namespace weft::cpu

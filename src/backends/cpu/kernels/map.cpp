#include "backends/cpu/kernels/map.h"

#include <cstring>

#include "backends/cpu/backend.h"
#include "backends/cpu/elementwise/small_program.h"
#include "backends/cpu/reduce/reduce.h"
#include "base/memory/host_buffer.h"
#include "ir/elementwise/map.h"

namespace weft::cpu {
namespace {

template <class T>
void divideAll(HostBuffer& sums, int64_t count) {
  for (T& sum : std::span(sums.data<T>(), sums.size())) sum /= static_cast<T>(count);
}

void runMap(const ir::MapPlan& plan, Inputs inputs, Outputs outputs) {
  HostBuffer& output = *outputs[0];
  if (output.size() == 0) return;
  SmallVector<BufferPtr, 16> buffers;
  for (const Array& input : inputs) buffers.push_back(input.buffer);
  if (!plan.folding) return mapInto(plan.program, buffers, outputs);

  if (plan.program.size > 0) {
    reduceInto(plan.program, buffers, plan.folding->reduction, output);
  } else {
    const HostBuffer results =
        filledBuffer(output.dtype(), output.size(), plan.folding->resultOfNothing());
    std::memcpy(output.bytes(), results.bytes(), output.byteSize());
  }
  if (!plan.averages) return;
  (output.dtype() == DType::float32 ? divideAll<float> : divideAll<double>)(output,
                                                                            plan.folding->count);
}

/// The program in that form, if it is a few primitives on a few elements that need no broadcast.
std::optional<SmallProgram> asSmall(const Program& program) {
  const auto stretches = [&](const Broadcast& steps) {
    return !steps.empty() && steps != Broadcast{{1, program.size}};
  };
  const auto isPlain = [](const Instruction& step) {
    return step.op != Op::cast && step.op != Op::user &&
           (step.dtype == DType::float32 || step.dtype == DType::int32 ||
            step.dtype == DType::boolean);
  };
  if (program.size == 0 || program.size > SmallProgram::kMostElements ||
      program.code.back().op == Op::input || program.outputs[0] + 1 != std::ssize(program.code) ||
      std::ranges::any_of(program.inputs, stretches) ||
      !std::ranges::all_of(program.code, isPlain)) {
    return std::nullopt;
  }
  SmallProgram small(program.inputs.size());
  SmallVector<SmallProgram::Value, 16> values;
  for (const auto& [op, dtype, args] : program.code) {
    SmallVector<SmallProgram::Value, kMaxOperands> operands;
    for (size_t i = 0; op != Op::input && i < args.size() && args[i] >= 0; ++i) {
      operands.push_back(values[args[i]]);
    }
    values.push_back(op == Op::input ? SmallProgram::Value{static_cast<uint8_t>(args[0]), dtype}
                                     : small.addStep(op, operands, dtype));
  }
  return small.fits() ? std::optional(std::move(small)) : std::nullopt;
}

class MapKernel {
 public:
  MapKernel(const ir::MapPlan& plan, Constants /*constants*/)
      : plan_(plan), small_(plan.folding ? std::nullopt : asSmall(plan.program)) {}

  void run(Inputs inputs, Outputs outputs, void* /*scratch*/) const {
    if (!small_) return runMap(plan_, inputs, outputs);
    SmallVector<const HostBuffer*, 8> operands;
    for (const Array& input : inputs) operands.push_back(&input.host());
    small_->runSteps(operands, *outputs[0]);
  }

 private:
  const ir::MapPlan& plan_;
  std::optional<SmallProgram> small_;
};

}  // namespace

const KernelFactory& mapKernel() {
  static const KernelFactory factory =
      detail::factoryOf<ir::Map, detail::WritingKernel<ir::Map, MapKernel>>(kName, nullptr);
  return factory;
}

}  // namespace weft::cpu

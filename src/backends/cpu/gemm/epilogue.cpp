#include "backends/cpu/gemm/epilogue.h"

#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// An empty buffer stands for the sums, which `Interpreter::update` is given.
SmallVector<BufferPtr, 8> programOperands(Inputs inputs) {
  static const auto* const sums = new HostBuffer(DType::float32, 0);
  SmallVector<BufferPtr, 8> buffers{BufferPtr(BufferPtr(), sums)};
  for (const Array& input : inputs.subspan(ir::kProgramInputs)) buffers.push_back(input.buffer);
  return buffers;
}

}  // namespace

BoundEpilogue::Operands::Operands(const Program& source, Inputs inputs)
    : buffers(programOperands(inputs)), schedule(source, buffers, {}) {}

BoundEpilogue::BoundEpilogue(const ir::EpiloguePlan& plan, Inputs inputs) : TileEpilogue{plan} {
  if (hasScales) scales = inputs[ir::kScales].host().data<float>();
  if (hasBias) bias = inputs[ir::kBias].host().data<float>();
  if (hasSlopes) slopes = inputs[ir::kSlopes].host().data<float>();
  if (hasResidual) residual = inputs[ir::kResidual].host().data<float>();
  if (plan.program) program = &operands_.emplace(*plan.program, inputs).schedule;
}

void runProgramOnAll(const TileEpilogue& epilogue, float* out, int64_t size) {
  if (epilogue.program == nullptr) return;
  parallelFor(ceilDiv(size, kBlock), kBlock, [&](int64_t begin, int64_t end) {
    ProgramRunner(epilogue).run(out, begin * kBlock, std::min(size, end * kBlock) - begin * kBlock);
  });
}

}  // namespace weft::cpu

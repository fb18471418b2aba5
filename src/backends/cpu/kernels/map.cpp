#include "backends/cpu/kernels/map.h"

#include <cstring>

#include "backends/cpu/backend.h"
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

}  // namespace

const KernelFactory& mapKernel() {
  using Steps = detail::PlainKernel<ir::MapPlan, runMap>;
  static const KernelFactory factory =
      detail::factoryOf<ir::Map, detail::WritingKernel<ir::Map, Steps>>(kName, nullptr);
  return factory;
}

}  // namespace weft::cpu

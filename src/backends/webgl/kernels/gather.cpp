#include "backends/webgl/kernels/gather.h"

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/shaders/elements.h"

namespace weft::webgl {
namespace {

BufferPtr gather(const ir::IndexedSlices& gather, Inputs inputs) {
  // A bad index must be an error at the call, so the indices are wanted in main memory too.
  gather.checkIndices(*valuesOf(inputs[1]));
  return computeElements(inputs[0].dtype(), gather.result.shape.elements(), gather.inner % 4 == 0,
                         [&](Shader& shader) {
                           takeRow(shader, gather, gather.count);
                           shader.line("row = pick({}, entry);", shader.sampler(*inputs[1].buffer));
                           shader.line("row += index * {};", shader.integer(gather.length));
                           const std::string inner = shader.integer(gather.inner);
                           shader.line("return readAt({}, row * {} + column);",
                                       shader.sampler(*inputs[0].buffer), inner);
                         });
}

}  // namespace

void takeRow(Shader& shader, const ir::IndexedSlices& layout, int64_t rows) {
  takeAxis(shader, "column", layout.inner);
  takeAxis(shader, "row", rows);
  const std::string outer = shader.divisor(layout.outer);
  shader.line("int entry = quotient(index, {}) * {} + row;", outer, shader.integer(rows));
}

void registerIndexingKernels() { addKernel<ir::GatherV2, gather>(kName); }

}  // namespace weft::webgl

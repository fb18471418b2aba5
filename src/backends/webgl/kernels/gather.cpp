#include "backends/webgl/kernels/gather.h"

#include "backends/kernel_registry.h"
#include "backends/late_checks.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/shaders/elements.h"

namespace weft::webgl {
namespace {

/// The check keeps a copy of the plan, and of the name that the plan only points to.
template <class Plan, class Check>
void checkLate(const Plan& plan, const Array& indices, Check check) {
  LateChecks::add([kept = plan, op = std::string(plan.op), indices, check]() mutable {
    kept.op = op;
    std::invoke(check, kept, *valuesOf(indices));
  });
}

BufferPtr rowsOnHost(const ir::Coordinates& at, const HostBuffer& indices) {
  auto rows = std::make_shared<HostBuffer>(DType::int32, at.count);
  at.flatten(indices, 0, at.count, rows->data<int32_t>());
  return rows;
}

BufferPtr flattenIndices(const ir::Coordinates& at, Inputs inputs) {
  if (isAtHand(inputs[0]) || !LateChecks::areCollected()) {
    return rowsOnHost(at, *valuesOf(inputs[0]));
  }
  checkLate(at, inputs[0], rowsOnHost);
  return computeElements(DType::int32, at.count, false, [&](Shader& shader) {
    const std::string indices = shader.sampler(*inputs[0].buffer);
    shader.line("int row = 0;");
    for (int axis = 0; axis < at.depth; ++axis) {
      shader.line("row = row * {} + pick({}, index * {} + {});", shader.integer(at.table[axis]),
                  indices, at.depth, axis);
    }
    shader.line("return ivec4(row);");
  });
}

BufferPtr gather(const ir::IndexedSlices& gather, Inputs inputs) {
  checkIndices(gather, inputs[1]);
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

void checkIndices(const ir::IndexedSlices& layout, const Array& indices) {
  if (layout.refuses == ir::IndexedSlices::Refuses::none) return;
  // An empty table has no texture for a shader to miss in.
  if (isAtHand(indices) || layout.length == 0) return layout.checkIndices(*valuesOf(indices));
  checkLate(layout, indices, &ir::IndexedSlices::checkIndices);
}

void takeRow(Shader& shader, const ir::IndexedSlices& layout, int64_t rows) {
  takeAxis(shader, "column", layout.inner);
  takeAxis(shader, "row", rows);
  const std::string outer = shader.divisor(layout.outer);
  shader.line("int entry = quotient(index, {}) * {} + row;", outer, shader.integer(rows));
}

void registerIndexingKernels() {
  addKernel<ir::GatherV2, gather>(kName);
  addKernel<ir::FlattenIndices, flattenIndices>(kName);
}

}  // namespace weft::webgl

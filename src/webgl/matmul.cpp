#include "webgl/matmul.h"

#include "base/shape.h"
#include "kernel/kernel_registry.h"
#include "kernel/matmul.h"
#include "webgl/backend.h"

namespace weft::webgl {
namespace {

BufferPtr multiplyMatrices(const kernel::MatMul& product, const Arrays& inputs) {
  const DType dtype = inputs[0].dtype();
  if (product.shape.elements() == 0) return std::make_shared<HostBuffer>(dtype, 0);
  const int64_t depth = product.depth;
  BufferPtr a = inputs[0].buffer;
  if (product.transposeA && a->size() > 0) {
    a = runOwnKernel("Transpose", {{a->size() / (depth * product.rows), depth, product.rows}, a},
                     {{"perm", {0, 2, 1}}});
  }
  const Factors factors(a, inputs[1].buffer, depth, product.columns, product.transposeB);

  // With one matrix on the right, those on the left are one tall matrix.
  const bool isBatch = inputs[1].buffer->size() > depth * product.columns;
  const int64_t lines = isBatch ? product.matrices : 1;
  const Sums sums{.dtype = dtype,
                  .lines = lines,
                  .width = product.matrices / lines * product.rows,
                  .channels = product.columns,
                  .steps = factors.steps(),
                  .tiles = kProductTiles};
  return sumInTiles(sums, product.epilogue, inputs, [&](Shader& shader, const SumTile& tile) {
    shader.line("int row = x, matrix = 0, k = first, stop = end;");
    for (int axis = product.shape.rank() - 3; isBatch && axis >= 0; --axis) {
      if (product.shape[axis] == 1) continue;
      shader.line("x = takeDigit(line, {});", shader.divisor(product.shape[axis]));
      shader.line("row += x * {};", shader.integer(product.steps[0][axis] * product.rows));
      shader.line("matrix += x * {};", shader.integer(product.steps[1][axis]));
    }
    factors.writeLoop(shader, tile, 1, false);
  });
}

}  // namespace

Factors::Factors(const BufferPtr& rows, const BufferPtr& matrices, int64_t depth, int64_t columns,
                 bool isTransposed)
    : depth_(depth),
      columns_(columns),
      isTransposed_(isTransposed || columns == 1),
      storedDepth_(depth < 4 ? depth : roundUp(depth, 4)),
      rows_(alignRows(rows, depth)),
      matrices_(isTransposed_ ? alignRows(matrices, depth)
                              : padMatrices(matrices, {depth, columns},
                                            {storedDepth_, roundUp(columns, 4)})) {}

void Factors::writeLoop(Shader& shader, const SumTile& tile, int64_t spacing, bool isMasked) const {
  defineReader(shader, "A", *rows_);
  defineReader(shader, "B", *matrices_);
  const std::string length = shader.integer(steps());
  const std::string pitch = isTransposed_ ? length : shader.integer(texelsFor(columns_));
  const std::string side = shader.integer(isTransposed_ ? columns_ : storedDepth_);
  shader.line("int a = row * {} + k, apart = {};", length, shader.integer(spacing * steps()));
  shader.line("int b = (matrix * {} + 4 * {}) * {} + {};", side, isTransposed_ ? "column" : "k",
              pitch, isTransposed_ ? "k" : "column");
  shader.line("for (; k < stop; ++k, ++a, b += {}) {{", isTransposed_ ? "1" : "4 * " + pitch);

  const int terms = static_cast<int>(std::min<int64_t>(depth_, 4));
  for (int c = 0; c < tile.texels; ++c) {
    for (int j = 0; isTransposed_ && j < 4; ++j) {
      shader.line("T w{}_{} = B(b + {} * {});", c, j, 4 * c + j, pitch);
    }
    for (int j = 0; j < terms; ++j) {
      if (isTransposed_) {
        shader.line("T b{0}_{1} = T(w{0}_0[{1}], w{0}_1[{1}], w{0}_2[{1}], w{0}_3[{1}]);", c, j);
      } else {
        shader.line("T b{0}_{1} = B(b + {1} * {2} + {0});", c, j, pitch);
      }
    }
  }
  for (int r = 0; r < tile.width; ++r) {
    shader.line("T a{0} = A(a + {0} * apart);", r);
    for (int c = 0; c < tile.texels; ++c) {
      std::string sum;
      for (int j = 0; j < terms; ++j) {
        sum += fmt::format("{0}a{1}[{3}] * b{2}_{3}", j == 0 ? "" : " + ", r, c, j);
      }
      if (isMasked) sum = fmt::format("inside{} ? {} : T(0)", r, sum);
      shader.line("s{}_{} += {};", r, c, sum);
    }
  }
  shader.line("}}");
}

void registerMatMulKernels() {
  addKernel<kernel::MatMul>(kName, multiplyMatrices);
  addKernel<kernel::MatMulWithEpilogue>(kName, multiplyMatrices);
}

}  // namespace weft::webgl

#include "backends/webgl/kernels/matmul.h"

#include <fmt/format.h>
#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/kernels/arrange.h"
#include "backends/webgl/kernels/shared_tiles.h"
#include "base/shape.h"
#include "ir/linalg/matmul.h"

namespace weft::webgl {
namespace {

BufferPtr multiplyMatrices(const ir::MatMulPlan& product, Inputs inputs) {
  const DType dtype = product.result.dtype;
  const Shape& shape = product.result.shape;
  if (shape.elements() == 0) return std::make_shared<HostBuffer>(dtype, 0);
  const int64_t depth = product.depth;
  BufferPtr a = inputs[0].buffer;
  if (product.transposeA && a->size() > 0) {
    a = rearranged(ir::Transpose{{0, 2, 1}},
                   {{a->size() / (depth * product.rows), depth, product.rows}, a});
  }
  const Factors factors(a, inputs[1].buffer, depth, product.columns, product.transposeB);

  // With one matrix on the right, those on the left are one tall matrix.
  const bool isBatch = !product.hasOneB;
  const int64_t lines = isBatch ? product.matrices : 1;
  const int64_t width = product.matrices / lines * product.rows;
  const auto locate = [&](Shader& shader) {
    shader.line("int row = x, matrix = 0;");
    for (int axis = shape.rank() - 3; isBatch && axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      shader.line("x = takeDigit(line, {});", shader.divisor(shape[axis]));
      shader.line("row += x * {};", shader.integer(product.steps[0][axis] * product.rows));
      shader.line("matrix += x * {};", shader.integer(product.steps[1][axis]));
    }
  };
  if (suitsSharedTiles(width, product.columns, factors.steps())) {
    const Sums sums = sharedSums(dtype, lines, width, product.columns, factors.steps());
    return factors.multiplyShared(sums, product.epilogue, inputs, false, [&](Shader& shader) {
      locate(shader);
      shader.line("int k = nth;");
    });
  }
  const Sums sums{.dtype = dtype,
                  .lines = lines,
                  .width = width,
                  .channels = product.columns,
                  .steps = factors.steps(),
                  .tiles = kProductTiles};
  return sumInTiles(sums, product.epilogue, inputs, [&](Shader& shader, const SumTile& tile) {
    locate(shader);
    shader.line("int k = first, stop = end;");
    factors.writeLoop(shader, tile, 1, false);
  });
}

}  // namespace

Factors::Factors(const BufferPtr& rows, const BufferPtr& matrices, int64_t depth, int64_t columns,
                 bool isTransposed, int64_t groups)
    : depth_(depth),
      columns_(columns),
      groups_(groups),
      isTransposed_(isTransposed || (columns == 1 && groups == 1)),
      rows_(alignRows(rows, depth)),
      matrices_(matrices) {}

void Factors::defineReaders(Shader& shader) const {
  defineReader(shader, "A", *rows_);
  shader.line("#define B(i, n) toT({}({}, {}))", inner() % 4 == 0 ? "fetch" : "fetchFrom",
              shader.sampler(*matrices_), inner() % 4 == 0 ? "((i) >> 2) + n" : "i, n");
}

BufferPtr Factors::multiplyShared(const Sums& sums, const ir::EpiloguePlan& epilogue, Inputs inputs,
                                  bool isMasked, const std::function<void(Shader&)>& locate) const {
  const auto fetch = [&](Shader& shader) {
    defineReaders(shader);
    locate(shader);
    shader.line("a = A(row * {} + k);", shader.integer(steps()));
    shader.line("int start = matrix * {};", shader.integer(depth_ * columns_));
    shader.line("b = B(start + (4 * {} + j) * {} + 4 * {}, 0);", isTransposed_ ? "column" : "k",
                shader.integer(inner()), isTransposed_ ? "k" : "column");
    // The zeros that end a row must not meet what follows in the matrices, which may be infinite.
    if (depth_ % 4 == 0) return;
    shader.line("b = toT({}(b) & below(4 * k + ivec4({}), ivec4({})));",
                sums.dtype == DType::float32 ? "bits" : "ivec4", isTransposed_ ? "0, 1, 2, 3" : "j",
                shader.integer(depth_));
  };
  return sumInTiles(sums, epilogue, inputs, [&](Shader& shader, const SumTile& /*tile*/) {
    writeSharedSteps(shader, sums, isTransposed_, isMasked, fetch);
  });
}

void Factors::writeLoop(Shader& shader, const SumTile& tile, int64_t spacing, bool isMasked) const {
  defineReaders(shader);
  shader.line("int a = row * {} + k, apart = {};", shader.integer(groups_ * steps()),
              shader.integer(spacing * groups_ * steps()));
  shader.line("int pitch = {};", shader.integer(groups_ * inner()));
  shader.line("int b = matrix * {} + 4 * ({});", shader.integer(groups_ * depth_ * columns_),
              isTransposed_ ? "column * pitch + k" : "k * pitch + column");
  if (groups_ > 1) {
    shader.line("a += group * {};\nb += group * {};", shader.integer(steps()),
                shader.integer(inner()));
  }
  shader.line("do {{");

  const int terms = static_cast<int>(std::min<int64_t>(depth_, 4));
  // The zeros that end a row must not meet what follows in the matrices, which may be infinite.
  const std::string depth = depth_ % terms == 0 ? "" : shader.integer(depth_);
  for (int c = 0; c < tile.texels; ++c) {
    for (int j = 0; isTransposed_ && j < 4; ++j) {
      shader.line("T w{}_{} = B(b + {} * pitch, 0);", c, j, 4 * c + j);
    }
    for (int j = 0; j < terms; ++j) {
      if (isTransposed_) {
        shader.line("T b{0}_{1} = T(w{0}_0[{1}], w{0}_1[{1}], w{0}_2[{1}], w{0}_3[{1}]);", c, j);
      } else {
        shader.line("T b{0}_{1} = B(b + {1} * pitch, {0});", c, j);
      }
      if (j > 0 && !depth.empty())
        shader.line("b{0}_{1} = 4 * k + {1} < {2} ? b{0}_{1} : T(0);", c, j, depth);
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
  shader.line("++a;\nb += {};\n}} while ({});", isTransposed_ ? "4" : "4 * pitch",
              depth_ < 4 ? "false" : "++k < stop");
}

void registerMatMulKernels() {
  addKernel<ir::MatMul, multiplyMatrices>(kName);
  addKernel<ir::MatMulWithEpilogue, multiplyMatrices>(kName);
}

}  // namespace weft::webgl

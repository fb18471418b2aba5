#include "ir/linalg/matmul.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/gemm/contraction_plan.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Up to this many rows, dot products with a transposed b are quicker than packing it.
constexpr int64_t kMaxDotRows = 4;

struct MatrixProduct {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool transposeA;
  bool transposeB;
  const HostBuffer* wholeB = nullptr;  ///< If b is all of it.
};

void multiplyMatrices(const MatrixProduct& product, const int32_t* a, const int32_t* b,
                      const TileEpilogue& /*epilogue*/, int32_t* out) {
  parallelFor(product.rows, product.depth * product.columns, [&](int64_t begin, int64_t end) {
    const auto [rows, depth, columns, transposeA, transposeB, wholeB] = product;
    const int64_t across = transposeB ? depth : 1;
    for (int64_t row = begin; row < end; ++row) {
      auto* sums = reinterpret_cast<uint32_t*>(out + row * columns);  // Unsigned, so they wrap.
      std::fill_n(sums, columns, 0);
      for (int64_t k = 0; k < depth; ++k) {
        const auto factor = static_cast<uint32_t>(a[transposeA ? k * rows + row : row * depth + k]);
        const int32_t* terms = b + (transposeB ? k : k * columns);
        for (int64_t i = 0; i < columns; ++i) sums[i] += factor * terms[i * across];
      }
    }
  });
}

void contractMatrices(const MatrixProduct& product, const float* a, const float* b,
                      const TileEpilogue& epilogue, float* out) {
  const auto [rows, depth, columns, transposeA, transposeB, wholeB] = product;
  ContractionPiece whole;
  whole.rows.addAxis(rows, {transposeA ? 1 : depth, 1});
  whole.terms.addAxis(depth, {transposeA ? rows : 1, 1});
  contract({a, {b, 1, depth, columns, transposeB, wholeB}, {&whole, 1}, rows, false, epilogue},
           out);
}

/// A few rows by a transposed b, as the transpose of b by those few columns. That packs nothing.
void multiplyFewRows(const MatrixProduct& product, const float* a, const float* b,
                     const TileEpilogue& epilogue, float* out) {
  const int64_t rows = product.rows;
  const int64_t columns = product.columns;
  const Scratch memory(rows == 1 ? 0 : rows * columns * sizeof(float));
  float* const flipped = rows == 1 ? out : memory.as<float>();
  contractMatrices({columns, product.depth, rows, false, true}, b, a, {}, flipped);
  for (int64_t row = 0; row < rows; ++row) {
    const std::span sums(out + row * columns, columns);
    for (int64_t i = 0; rows > 1 && i < columns; ++i) sums[i] = flipped[i * rows + row];
    tileTable().finish(sums, epilogue, 0, false);
  }
}

void multiplyMatrices(const MatrixProduct& product, const float* a, const float* b,
                      const TileEpilogue& epilogue, float* out) {
  const auto [rows, depth, columns, transposeA, transposeB, wholeB] = product;
  if (columns == 1 && transposeA) {
    // One column whose terms lie apart would leave the lanes idle. As one row it fills them.
    contractMatrices({1, depth, rows, false, false}, b, a, {}, out);
    tileTable().finish({out, static_cast<size_t>(rows)}, epilogue, 0, true);
  } else if (rows <= kMaxDotRows && rows < columns && transposeB && !transposeA) {
    multiplyFewRows(product, a, b, epilogue, out);
  } else {
    contractMatrices(product, a, b, epilogue, out);
  }
}

template <class T>
void multiplyBatches(const ir::MatMul& call, const Arrays& inputs, T* out) {
  const T* a = inputs[0].host().data<T>();
  const T* b = inputs[1].host().data<T>();
  const TileEpilogue epilogue(call.epilogue, inputs);
  MatrixProduct product{call.rows, call.depth, call.columns, call.transposeA, call.transposeB};
  if (inputs[1].buffer->size() == call.depth * call.columns) product.wholeB = &inputs[1].host();
  if (!call.transposeA && product.wholeB != nullptr) {
    product.rows *= call.matrices;  // With a single b, the matrices of a are one tall one.
    return multiplyMatrices(product, a, b, epilogue, out);
  }

  const int64_t size = call.rows * call.columns;
  const auto multiplyEach = [&](int64_t begin, int64_t end) {
    for (int64_t matrix = begin; matrix < end; ++matrix) {
      const auto [inA, inB] = call.operandsOf(matrix);
      multiplyMatrices(product, a + inA * call.rows * call.depth,
                       b + inB * call.depth * call.columns, epilogue, out + matrix * size);
    }
  };
  // The threads share out either the matrices, or each one in turn.
  if (call.matrices < int64_t{2} * threadCount()) return multiplyEach(0, call.matrices);
  const int64_t sumWeight = std::clamp<int64_t>(call.depth / kTermsPerElement, 4, kElementsPerTask);
  parallelFor(call.matrices, size * sumWeight, multiplyEach);
}

HostBuffer matrixProducts(const ir::MatMul& call, const Arrays& inputs) {
  HostBuffer result(inputs[0].dtype(), call.shape.elements());
  if (result.size() == 0) return result;
  if (result.dtype() == DType::int32) {
    multiplyBatches(call, inputs, result.data<int32_t>());
  } else {
    multiplyBatches(call, inputs, result.data<float>());
  }
  return result;
}

}  // namespace

void registerMatMulKernels() {
  addKernel<ir::MatMul>(kName, matrixProducts);
  addKernel<ir::MatMulWithEpilogue>(kName, matrixProducts);
}

}  // namespace weft::cpu

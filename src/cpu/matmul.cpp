#include "kernel/matmul.h"

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/contraction.h"
#include "kernel/kernel_registry.h"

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
};

void multiplyMatrices(const MatrixProduct& product, const int32_t* a, const int32_t* b,
                      const TileEpilogue& /*epilogue*/, int32_t* out) {
  parallelFor(product.rows, product.depth * product.columns, [&](int64_t begin, int64_t end) {
    const auto [rows, depth, columns, transposeA, transposeB] = product;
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

/// For operands whose terms both lie side by side.
void multiplyByDots(const MatrixProduct& product, const float* a, const float* b,
                    const TileEpilogue& epilogue, float* out) {
  constexpr int64_t kGroup = 8;  // Its share of b stays in the cache from one row to the next.
  const auto dots = tileTable().dots;
  const int64_t groups = ceilDiv(product.columns, kGroup);
  parallelFor(groups, product.rows * product.depth, [&](int64_t begin, int64_t end) {
    for (int64_t left = begin * kGroup; left < end * kGroup; left += kGroup) {
      const int64_t count = std::min(kGroup, product.columns - left);
      for (int64_t row = 0; row < product.rows; ++row) {
        float* sums = out + row * product.columns + left;
        dots(b + left * product.depth, count, a + row * product.depth, product.depth, sums);
        for (int64_t i = 0; i < count; ++i) sums[i] = epilogue(sums[i], left + i);
      }
    }
  });
}

void multiplyMatrices(const MatrixProduct& product, const float* a, const float* b,
                      const TileEpilogue& epilogue, float* out) {
  const auto [rows, depth, columns, transposeA, transposeB] = product;
  if (columns == 1 && rows > 1) {
    // One column would leave most lanes idle. Its transpose is a row, and lies in memory alike.
    multiplyMatrices({1, depth, rows, false, !transposeA}, b, a, {}, out);
    for (int64_t row = 0; row < rows; ++row) out[row] = epilogue(out[row], 0);
  } else if (rows <= kMaxDotRows && (!transposeA || rows == 1) && (transposeB || columns == 1)) {
    multiplyByDots(product, a, b, epilogue, out);
  } else {
    ContractionPiece whole;
    whole.rows.addAxis(rows, {transposeA ? 1 : depth, 1});
    whole.terms.addAxis(depth, {transposeA ? rows : 1, 1});
    contract({a, {b, 1, depth, columns, transposeB}, {&whole, 1}, rows, false, epilogue}, out);
  }
}

template <class T>
void multiplyBatches(const kernel::MatMul& call, const Arrays& inputs, T* out) {
  const T* a = inputs[0].host().data<T>();
  const T* b = inputs[1].host().data<T>();
  const TileEpilogue epilogue(call.epilogue, inputs);
  MatrixProduct product{call.rows, call.depth, call.columns, call.transposeA, call.transposeB};
  if (!call.transposeA && inputs[1].buffer->size() == call.depth * call.columns) {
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
  parallelFor(call.matrices, size * std::clamp<int64_t>(call.depth / 16, 4, kElementsPerTask),
              multiplyEach);
}

HostBuffer matrixProducts(const kernel::MatMul& call, const Arrays& inputs) {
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
  addKernel<kernel::MatMul>(kName, matrixProducts);
  addKernel<kernel::MatMulWithEpilogue>(kName, matrixProducts);
}

}  // namespace weft::cpu

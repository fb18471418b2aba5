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

void multiplyMatrices(const MatrixProduct& product, const float* a, const float* b,
                      const TileEpilogue& epilogue, float* out) {
  const auto [rows, depth, columns, transposeA, transposeB, wholeB] = product;
  // The product's transpose suits the lanes better than one column whose terms lie apart, and
  // saves packing a transposed b for a few rows.
  const bool isApart = columns == 1 && transposeA;
  const bool isFew = rows <= kMaxDotRows && rows < columns && transposeB && !transposeA;
  if (!isApart && !isFew) {
    ContractionPiece whole;
    whole.rows.addAxis(rows, {transposeA ? 1 : depth, 1});
    whole.terms.addAxis(depth, {transposeA ? rows : 1, 1});
    return contract(
        {a, {b, 1, depth, columns, transposeB, wholeB}, {&whole, 1}, rows, false, epilogue}, out);
  }

  const bool liesAlike = rows == 1 || columns == 1;
  const Scratch flipped(liesAlike ? 0 : rows * columns * sizeof(float));
  multiplyMatrices({columns, depth, rows, false, !transposeA}, b, a, {},
                   liesAlike ? out : flipped.as<float>());
  const auto finish = tileTable().finish;
  if (isApart) return finish({out, static_cast<size_t>(rows)}, epilogue, 0, true);
  for (int64_t row = 0; row < rows; ++row) {
    const std::span sums(out + row * columns, columns);
    for (int64_t i = 0; !liesAlike && i < columns; ++i)
      sums[i] = flipped.as<float>()[i * rows + row];
    finish(sums, epilogue, 0, false);
  }
}

template <class T>
void multiplyBatches(const kernel::MatMul& call, const Arrays& inputs, T* out) {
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

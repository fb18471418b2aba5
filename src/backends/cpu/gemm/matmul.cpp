#include "ir/linalg/matmul.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/gemm/contraction.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Up to this many rows, dot products with a transposed b are quicker than packing it.
constexpr int64_t kMaxDotRows = 4;

/// One product of two matrices.
struct MatrixProduct {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool transposeA;
  bool transposeB;

  ContractionLayout layout(DType dtype) const {
    ContractionPiece whole;
    whole.rows.addAxis(rows, {transposeA ? 1 : depth, 1});
    whole.terms.addAxis(depth, {transposeA ? rows : 1, 1});
    return {{1, depth, columns, transposeB, 1, dtype}, {whole}, rows};
  }

  /// The product that gives this one's transpose from b and a, if that is quicker.
  std::optional<MatrixProduct> flipped() const {
    // One column whose terms lie apart would leave the lanes idle. As one row it fills them.
    if (columns == 1 && transposeA) return {{1, depth, rows, false, false}};
    if (rows > kMaxDotRows || rows >= columns || !transposeB || transposeA) return std::nullopt;
    return {{columns, depth, rows, false, true}};
  }
};

class MatMulKernel {
 public:
  MatMulKernel(const ir::MatMulPlan& plan, Constants constants)
      : plan_(plan),
        // With a single b, the matrices of a are one tall one.
        isTall_(plan.hasOneB && !plan.transposeA),
        product_{plan.rows * (isTall_ ? plan.matrices : 1), plan.depth, plan.columns,
                 plan.transposeA, plan.transposeB} {
    if (plan.result.shape.elements() == 0) return;
    const DType dtype = plan.result.dtype;
    const auto flipped = dtype == DType::float32 ? product_.flipped() : std::nullopt;
    isFlipped_ = flipped.has_value();
    contraction_.emplace(
        flipped.value_or(product_).layout(dtype),
        KnownWeights{plan.hasOneB && !flipped ? constants[1] : nullptr, constants.runsOnce});
    scratchBytes_ = contraction_->scratchBytes();
    if (needsTransposing()) scratchBytes_ += product_.rows * product_.columns * sizeof(float);
  }

  size_t scratchBytes() const { return scratchBytes_; }
  bool reads(size_t input) const { return input != 1 || !contraction_ || contraction_->readsB(); }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    if (outputs[0]->size() == 0) return;
    const auto* a = static_cast<const std::byte*>(inputs[0].host().bytes());
    const auto* b = static_cast<const std::byte*>(inputs[1].host().bytes());
    auto* out = static_cast<std::byte*>(outputs[0]->bytes());
    const BoundEpilogue epilogue(plan_.epilogue, inputs);
    if (isTall_) return multiply(a, b, epilogue, out, scratch);

    const int64_t size = plan_.rows * plan_.columns;
    const auto bytes = static_cast<int64_t>(elementSize(plan_.result.dtype));
    const auto multiplyEach = [&](int64_t begin, int64_t end, void* memory) {
      for (int64_t matrix = begin; matrix < end; ++matrix) {
        const auto [inA, inB] = plan_.operandsOf(matrix);
        multiply(a + inA * plan_.rows * plan_.depth * bytes,
                 b + inB * plan_.depth * plan_.columns * bytes, epilogue.from(matrix * size, 0),
                 out + matrix * size * bytes, memory);
      }
    };
    // The threads share out either the matrices, or each one in turn.
    if (plan_.matrices < int64_t{2} * threadCount())
      return multiplyEach(0, plan_.matrices, scratch);
    const int64_t weight = std::clamp<int64_t>(plan_.depth / kTermsPerElement, 4, kElementsPerTask);
    parallelFor(plan_.matrices, size * weight, [&](int64_t begin, int64_t end) {
      multiplyEach(begin, end, ThreadScratch(scratchBytes_).as<void>());
    });
  }

 private:
  bool needsTransposing() const { return isFlipped_ && product_.rows > 1 && product_.columns > 1; }

  void multiply(const void* a, const void* b, const TileEpilogue& epilogue, void* result,
                void* scratch) const {
    if (!isFlipped_) return contraction_->run(a, b, epilogue, result, scratch);
    auto* const out = static_cast<float*>(result);
    const int64_t rows = product_.rows;
    const int64_t columns = product_.columns;
    float* const sums = needsTransposing() ? static_cast<float*>(scratch) +
                                                 contraction_->scratchBytes() / sizeof(float)
                                           : out;
    contraction_->run(b, a, {}, sums, scratch);
    if (columns == 1) tileTable().finish({out, static_cast<size_t>(rows)}, epilogue, 0, true);
    for (int64_t row = 0; columns > 1 && row < rows; ++row) {
      const std::span line(out + row * columns, columns);
      for (int64_t i = 0; rows > 1 && i < columns; ++i) line[i] = sums[i * rows + row];
      tileTable().finish(line, epilogue.from(row * columns, 0), 0, false);
    }
    runProgramOnAll(epilogue, out, rows * columns);
  }

  const ir::MatMulPlan& plan_;
  bool isTall_;
  bool isFlipped_ = false;
  MatrixProduct product_;
  std::optional<Contraction> contraction_;
  size_t scratchBytes_ = 0;
};

}  // namespace

void registerMatMulKernels() {
  addKernel<ir::MatMul, MatMulKernel>(kName);
  addKernel<ir::MatMulWithEpilogue, MatMulKernel>(kName);
}

}  // namespace weft::cpu

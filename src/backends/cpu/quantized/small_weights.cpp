// Products with a coded matrix, which is read where it lies. For a few rows it is widened in
// registers. For more it is widened a block at a time, into panels for the float32 tile.
#include "backends/cpu/backend.h"
#include "backends/cpu/gemm/contraction_plan.h"
#include "backends/cpu/quantized/coded_loops.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// With more rows, one widening into panels is quicker than one in registers for each few.
constexpr int64_t kMostRowsInRegisters = 12;

/// A widened block is so wide, and serves up to so many rows.
constexpr int64_t kWidenedColumns = 64;
constexpr int64_t kRowsPerWidening = 2 * kBlockRows;

/// `inputs` are the codes, the scales and the zeros.
CodedWeights codedWeightsIn(const ir::CodedMatrix& matrix, Inputs inputs) {
  const HostBuffer& scales = inputs[1].host();
  const HostBuffer& zeros = inputs[2].host();
  return {matrix, static_cast<const uint8_t*>(inputs[0].host().bytes()),
          scales.size() > 0 ? scales.data<float>() : nullptr,
          zeros.size() > 1 ? zeros.data<float>() : nullptr,
          zeros.size() == 1 ? *zeros.data<float>() : 0};
}

void dequantizeBlocks(const ir::DequantizeBlocks::Plan& plan, Inputs inputs, HostBuffer& out) {
  if (out.size() == 0) return;
  const CodedWeights weights = codedWeightsIn(plan.matrix, inputs);
  const CodedLoops& loops = codedLoops();
  parallelFor(weights.rows, weights.columns, [&](int64_t begin, int64_t end) {
    std::array<float, kBlock + kWideningSlack> run;
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t left = 0; left < weights.columns; left += kBlock) {
        const int64_t count = std::min(kBlock, weights.columns - left);
        loops.widen(weights, row, {left, left + count}, run.data());
        std::copy_n(run.begin(), count, out.data<float>() + row * weights.columns + left);
      }
    }
  });
}

class CodedProduct {
 public:
  CodedProduct(const ir::CodedMatMul::Plan& plan, Inputs inputs, HostBuffer& out)
      : weights_(codedWeightsIn(plan.matrix, inputs.subspan(1))),
        isTransposed_(plan.transposeB),
        depth_(isTransposed_ ? weights_.columns : weights_.rows),
        columns_(isTransposed_ ? weights_.rows : weights_.columns),
        rows_(out.size() / columns_),
        x_(inputs[0].host().data<float>()),
        out_(out.data<float>()) {}

  void operator()() const {
    if (depth_ == 0) return void(std::fill_n(out_, rows_ * columns_, 0.0F));
    const bool suitsRegisters =
        isTransposed_ ? weights_.blocksPerRow == 1 || weights_.blockColumns % loops_.run == 0
                      : weights_.coding != ir::Coding::nibbles &&
                            (weights_.blocksPerRow == 1 || weights_.blockColumns == 1);
    rows_ <= kMostRowsInRegisters&& suitsRegisters ? widenInRegisters() : widenIntoPanels();
  }

 private:
  void widenInRegisters() const {
    const bool isPacked = weights_.coding == ir::Coding::nibbles;
    const ScratchArray<float> sorted(isPacked ? rows_ * depth_ : 0);
    for (int64_t row = 0; isPacked && row < rows_; ++row) {
      sortTerms(x_ + row * depth_, &sorted[row * depth_]);
    }
    const auto multiply = isTransposed_ ? loops_.multiplyTransposed : loops_.multiply;
    // Lines are read whole, and stay in the cache for all the rows. Strips are as wide as can be.
    const int64_t width =
        isTransposed_ ? 16 : std::min(kStripColumns, roundUp(ceilDiv(columns_, threadCount()), 64));
    parallelFor(ceilDiv(columns_, width), width * depth_ * rows_ / 2,
                [&](int64_t begin, int64_t end) {
                  for (int64_t left = begin * width; left < end * width; left += width) {
                    multiply(weights_, {isPacked ? sorted.data() : x_,
                                        rows_,
                                        {left, std::min(left + width, columns_)},
                                        out_});
                  }
                });
  }

  void sortTerms(const float* from, float* to) const {
    const int64_t half = loops_.run / 2;
    int64_t first = 0;
    for (; first + loops_.run <= depth_; first += loops_.run) {
      for (int64_t i = 0; i < half; ++i) {
        to[first + i] = from[first + 2 * i];
        to[first + half + i] = from[first + 2 * i + 1];
      }
    }
    std::copy(from + first, from + depth_, to + first);
  }

  void widenIntoPanels() const {
    const int64_t across = ceilDiv(columns_, kWidenedColumns);
    const int64_t down = ceilDiv(rows_, kRowsPerWidening);
    const int64_t height = roundUp(ceilDiv(rows_, down), kTileRowsMultiple);
    const int64_t weight = height * kWidenedColumns * ceilDiv(depth_, kTermsPerElement);
    parallelFor(down * across, weight, [&](int64_t begin, int64_t end) {
      const ScratchArray<float> panels(kChunkTerms * kWidenedColumns + kMaxLanes);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t top = task / across * height;
        const int64_t left = task % across * kWidenedColumns;
        const ir::IndexRange columns{left, std::min(left + kWidenedColumns, columns_)};
        for (int64_t first = 0; first < depth_; first += kChunkTerms) {
          const ir::IndexRange terms{first, std::min(first + kChunkTerms, depth_)};
          widenBlock(terms, columns, panels.data());
          sumBlock({top, std::min(top + height, rows_)}, terms, columns, panels.data());
        }
      }
    });
  }

  /// A few of the weights' rows at a time, which then stay in the L1 cache.
  void widenBlock(ir::IndexRange terms, ir::IndexRange columns, float* panels) const {
    const int64_t width = tiles_.panelWidth;
    const int64_t panelStep = kChunkTerms * width;
    const ir::IndexRange lines = isTransposed_ ? columns : terms;
    const ir::IndexRange along = isTransposed_ ? terms : columns;
    const int64_t pitch = along.size() + kMaxLanes;
    const ScratchArray<float> widened(width * pitch + kWideningSlack);
    for (int64_t done = 0; done < lines.size(); done += width) {
      const int64_t count = std::min(width, lines.size() - done);
      for (int64_t i = 0; i < count; ++i) {
        loops_.widen(weights_, lines.begin + done + i, along, &widened[i * pitch]);
      }
      if (isTransposed_) {
        tiles_.pack(widened.data(), terms.size(), count, 1, pitch, panels + done * kChunkTerms,
                    panelStep);
      } else {
        tiles_.pack(widened.data(), count, columns.size(), pitch, 1, panels + done * width,
                    panelStep);
      }
    }
  }

  void sumBlock(ir::IndexRange rows, ir::IndexRange terms, ir::IndexRange columns,
                const float* panels) const {
    const TileRun run{terms.begin, 0, terms.size()};
    std::array<int64_t, kBlockRows> xRows;
    std::array<int64_t, kBlockRows> outRows;
    for (int64_t top = rows.begin; top < rows.end; top += kBlockRows) {
      const int64_t count = std::min(kBlockRows, rows.end - top);
      for (int64_t i = 0; i < count; ++i) {
        xRows[i] = (top + i) * depth_;
        outRows[i] = (top + i) * columns_;
      }
      tiles_.sum({.a = x_,
                  .b = panels,
                  .out = out_ + columns.begin,
                  .aRows = std::span(xRows).first(count),
                  .outRows = outRows.data(),
                  .runs = {&run, 1},
                  .aStep = 1,
                  .bStep = tiles_.panelWidth,
                  .panelStep = kChunkTerms * tiles_.panelWidth,
                  .firstColumn = 0,
                  .endColumn = columns.size(),
                  .addsToOut = terms.begin > 0});
    }
  }

  const CodedLoops& loops_ = codedLoops();
  const TileTable& tiles_ = tileTable();
  CodedWeights weights_;
  bool isTransposed_;
  int64_t depth_;
  int64_t columns_;
  int64_t rows_;
  const float* x_;
  float* out_;
};

void multiplyCoded(const ir::CodedMatMul::Plan& plan, Inputs inputs, HostBuffer& out) {
  if (out.size() > 0) CodedProduct(plan, inputs, out)();
}

}  // namespace

void registerSmallWeightsKernels() {
  addKernel<ir::DequantizeBlocks, dequantizeBlocks>(kName);
  addKernel<ir::CodedMatMul, multiplyCoded>(kName);
}

}  // namespace weft::cpu

// The composed form's four passes, made on one piece at a time while it is in the cache.
#include "backends/cpu/backend.h"
#include "backends/cpu/elementwise/expand.h"
#include "backends/cpu/elementwise/stages.h"
#include "backends/cpu/reduce/reducer.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"
#include "ir/nn/normalize.h"

namespace weft::cpu {
namespace {

// Wider slabs are cut into strips, so that even one can be shared out.
constexpr int64_t kWidestPiece = 512;

/// Works on pieces of whole columns: several small slabs, a large one, or a strip of a wide one.
class SoftmaxWorker {
 public:
  /// `largest` is the largest piece, and `stride` the distance between its rows in the logits.
  SoftmaxWorker(const Fold& largest, int64_t stride)
      : stride_(stride),
        blockRows_(largest.columns == stride ? std::min(largest.rows, kBlock / stride) : 1),
        powers_((largest.outer * largest.rows * largest.columns + kMaxLanes) * sizeof(Word)) {}

  void run(const Fold& piece, const Word* in, Word* out) {
    Word* const powers = powers_.as<Word>();
    const Lanes spread{spread_.data()};
    foldAndSpread(max_, piece, in, stride_);
    forEachBlock(piece, [&](int64_t row, int64_t rows) {
      const std::array<Stage, 3> chain{
          {{onFloats(Op::sub).fresh, {{{in + row * stride_}, spread}}},
           {onFloats(Op::exp).chained[0]},
           {table_.store.thenStop, {{{powers + row * piece.columns}}}}}};
      table_.run(chain.data(), piece.outer * rows * piece.columns, {}, true);
    });
    foldAndSpread(sum_, piece, powers, piece.columns);
    forEachBlock(piece, [&](int64_t row, int64_t rows) {
      onFloats(Op::div).alone({{{powers + row * piece.columns}, spread}}, out + row * stride_,
                              piece.outer * rows * piece.columns, false);
    });
  }

 private:
  const OpCode& onFloats(Op op) const { return table_.find(op, DType::float32, DType::float32); }

  template <class Body>
  void forEachBlock(const Fold& piece, const Body& body) const {
    for (int64_t row = 0; row < piece.rows; row += blockRows_) {
      body(row, std::min(blockRows_, piece.rows - row));
    }
  }

  /// Fills `spread_` with a block in which each element is the reduction of its column.
  void foldAndSpread(const Reducer& reducer, const Fold& piece, const Word* in, int64_t stride) {
    if (piece.rows == blockRows_) {
      reducer.fold(in, piece.outer, piece.rows, piece.columns, folded_.data());
    } else {
      reducer.reset(partials_.data(), piece.columns);
      forEachBlock(piece, [&](int64_t row, int64_t rows) {
        reducer.accumulate(partials_.data(), in + row * stride, rows, piece.columns, row);
      });
      reducer.finish(partials_.data(), piece.columns, folded_.data());
    }
    expandTable().repeat(folded_.data(), piece.outer, piece.columns, blockRows_, spread_.data());
  }

  const StageTable& table_ = stageTable();
  Reducer max_ = findReducer(Reduction::Kind::max, DType::float32);
  Reducer sum_ = findReducer(Reduction::Kind::sum, DType::float32);
  int64_t stride_;
  int64_t blockRows_;
  ThreadScratch powers_;
  std::array<double, kWidestPiece> partials_;
  alignas(64) std::array<Word, kBlock + kMaxLanes> folded_;
  alignas(64) std::array<Word, kBlock + kMaxLanes> spread_;
};

void softmax(const ir::SoftmaxPlan& softmax, Inputs inputs, HostBuffer& result) {
  if (result.size() == 0) return;
  const auto* in = static_cast<const Word*>(inputs[0].host().bytes());
  auto* out = static_cast<Word*>(result.bytes());
  const Fold whole = softmax.fold;
  const int64_t slab = whole.rows * whole.columns;
  const int64_t strips = ceilDiv(whole.columns, kWidestPiece);
  const Fold largest{strips == 1 ? std::max<int64_t>(kBlock / slab, 1) : 1, whole.rows,
                     std::min(whole.columns, kWidestPiece)};

  constexpr int64_t kCostOfPower = 4;
  const int64_t weight = kCostOfPower * largest.outer * largest.rows * largest.columns;
  const int64_t pieces = ceilDiv(whole.outer, largest.outer) * strips;
  parallelFor(pieces, weight, [&](int64_t begin, int64_t end) {
    SoftmaxWorker worker(largest, whole.columns);
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t first = piece / strips * largest.outer;
      const int64_t left = piece % strips * kWidestPiece;
      worker.run({std::min(largest.outer, whole.outer - first), whole.rows,
                  std::min(kWidestPiece, whole.columns - left)},
                 in + first * slab + left, out + first * slab + left);
    }
  });
}

}  // namespace

void registerSoftmaxKernels() {
  addKernel<ir::Softmax, softmax>(
      kName, [](ir::Types inputs) { return inputs[0].dtype == DType::float32; });
}

}  // namespace weft::cpu

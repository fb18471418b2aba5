#include "backends/cpu/reduce/reduce.h"

#include <cstring>

#include "backends/cpu/elementwise/interpreter.h"
#include "backends/cpu/reduce/reducer.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

// As many rows as can be summed in float, one after another, within the bound on the error.
constexpr int64_t kCombinedRows = 12;

// A reduction with fewer tasks than this splits its rows to make more, but not into chunks so
// short that merging their partial results would show.
constexpr int64_t kEnoughTasks = 64;
constexpr int64_t kFewestChunkRows = 64;

/// An array of a reducer's partial results.
class Partials {
 public:
  Partials(const Reducer& reducer, int64_t count)
      : width_(reducer.partialBytes), memory_(static_cast<size_t>(count) * width_) {}

  void* at(int64_t index) const { return memory_.as<std::byte>() + index * width_; }

 private:
  size_t width_;
  ThreadScratch memory_;
};

/// The first fold where a block holds whole slabs. It writes to `partials` if `out` is null.
void foldSmallSlabs(const Schedule& schedule, const Reducer& reducer, const Fold& fold, Word* out,
                    const Partials& partials) {
  const int64_t slab = fold.rows * fold.columns;
  // Rows are folded a vector of them at a time, and those that need no computing may be longer.
  const int64_t fewest = fold.columns == 1 && schedule.isOneArray() ? kMaxLanes : 1;
  const int64_t perBlock = std::max(kBlock / slab, fewest);
  const int64_t perTask =
      perBlock * ceilDiv(std::max(schedule.grain(), schedule.program.size / 256), perBlock * slab);
  runTasks(ceilDiv(fold.outer, perTask), [&](TaskQueue& queue) {
    Interpreter interpreter(schedule);
    std::array<Word, kBlock> folded;
    while (const auto task = queue.next()) {
      const int64_t end = std::min(fold.outer, (*task + 1) * perTask);
      for (int64_t first = *task * perTask; first < end; first += perBlock) {
        const int64_t slabs = std::min(perBlock, end - first);
        const int64_t offset = first * fold.columns;
        const Word* block = interpreter.produce(first * slab, slabs * slab);
        if (out != nullptr) {
          reducer.fold(block, slabs, fold.rows, fold.columns, out + offset * reducer.resultWords);
          continue;
        }
        reducer.reset(partials.at(offset), slabs * fold.columns);
        if (reducer.combine != nullptr) {
          reducer.fold(block, slabs, fold.rows, fold.columns, folded.data());
          reducer.accumulate(partials.at(offset), folded.data(), 1, slabs * fold.columns, 0);
          continue;
        }
        for (int64_t i = 0; i < slabs; ++i) {
          reducer.accumulate(partials.at(offset + i * fold.columns),
                             block + i * slab * reducer.resultWords, fold.rows, fold.columns, 0);
        }
      }
    }
  });
}

/// How a fold whose slabs span blocks is cut into pieces, each a chunk of rows by a tile of
/// columns.
struct Pieces {
  explicit Pieces(const Fold& whole)
      : fold(whole),
        tiles(ceilDiv(fold.columns, kBlock)),
        width(roundUp(ceilDiv(fold.columns, tiles), kMaxLanes)),
        blockRows(std::max<int64_t>(kBlock / fold.columns, 1)) {
    const int64_t fewest = std::max(kFewestChunkRows, kElementsPerTask / fold.columns);
    const int64_t wanted = ceilDiv(kEnoughTasks, fold.outer * tiles);
    chunkRows = roundUp(std::max(fewest, ceilDiv(fold.rows, wanted)), blockRows);
    chunks = ceilDiv(fold.rows, chunkRows);
  }

  Fold fold;
  int64_t tiles;
  int64_t width;
  int64_t blockRows;
  int64_t chunkRows;
  int64_t chunks;
};

/// One thread's work on pieces.
class PieceFolder {
 public:
  PieceFolder(const Schedule& schedule, const Reducer& reducer, const Pieces& pieces)
      : reducer_(reducer),
        pieces_(pieces),
        fold_(pieces.fold),
        interpreter_(schedule),
        sums_(reducer, std::min(fold_.columns, kBlock)) {}

  /// Writes the piece's results to `out`, or if that is null its [outer, chunks, columns] partials.
  void run(int64_t piece, Word* out, const Partials& partials) {
    const int64_t line = piece / pieces_.tiles;
    const int64_t left = piece % pieces_.tiles * pieces_.width;
    const int64_t width = std::min(pieces_.width, fold_.columns - left);
    const int64_t top = line % pieces_.chunks * pieces_.chunkRows;
    const int64_t bottom = std::min(fold_.rows, top + pieces_.chunkRows);
    const int64_t origin = line / pieces_.chunks * fold_.rows * fold_.columns + left;

    reducer_.reset(sums_.at(0), width);
    const bool combines = reducer_.combine != nullptr && pieces_.blockRows < kCombinedRows;
    for (int64_t row = top; row < bottom; row += pieces_.blockRows) {
      const int64_t rows = std::min(pieces_.blockRows, bottom - row);
      const Word* block = interpreter_.produce(origin + row * fold_.columns, rows * width);
      if (combines) {
        for (int64_t i = 0; i < rows; ++i) combine(block + i * width, width);
      } else {
        reducer_.accumulate(sums_.at(0), block, rows, width, row);
      }
    }
    flush(width);

    // Neighbouring pieces' results share cache lines, so they are only written once complete.
    const int64_t offset = line * fold_.columns + left;
    if (out != nullptr)
      return reducer_.finish(sums_.at(0), width, out + offset * reducer_.resultWords);
    std::memcpy(partials.at(offset), sums_.at(0), width * reducer_.partialBytes);
  }

 private:
  /// Rows so long that a block has few are gathered in words first, as if it had many.
  void combine(const Word* row, int64_t width) {
    if (combinedRows_ == 0) {
      std::copy_n(row, width, combined_.begin());
    } else {
      reducer_.combine(combined_.data(), row, width);
    }
    if (++combinedRows_ == kCombinedRows) flush(width);
  }

  void flush(int64_t width) {
    if (combinedRows_ > 0) reducer_.accumulate(sums_.at(0), combined_.data(), 1, width, 0);
    combinedRows_ = 0;
  }

  const Reducer& reducer_;
  const Pieces& pieces_;
  const Fold& fold_;
  Interpreter interpreter_;
  Partials sums_;
  int64_t combinedRows_ = 0;
  alignas(64) std::array<Word, kBlock + kMaxLanes> combined_;
};

void foldLargeSlabs(const Schedule& schedule, const Reducer& reducer, const Pieces& pieces,
                    Word* out, const Partials& partials) {
  const int64_t count = pieces.fold.outer * pieces.chunks * pieces.tiles;
  const int64_t perTask =
      std::max<int64_t>(schedule.grain() / ceilDiv(schedule.program.size, count), 1);
  runTasks(ceilDiv(count, perTask), [&](TaskQueue& queue) {
    PieceFolder folder(schedule, reducer, pieces);
    while (const auto task = queue.next()) {
      const int64_t end = std::min(count, (*task + 1) * perTask);
      for (int64_t piece = *task * perTask; piece < end; ++piece) folder.run(piece, out, partials);
    }
  });
}

/// Runs the folds that are left, of which there is at least one.
void mergePartials(const Reducer& reducer, const Partials& in, std::span<const Fold> folds,
                   Word* results) {
  const Fold& fold = folds[0];
  const Partials out(reducer, fold.outer * fold.columns);
  const int64_t tiles = ceilDiv(fold.columns, kBlock);
  parallelFor(fold.outer * tiles, fold.rows * std::min(fold.columns, kBlock),
              [&](int64_t begin, int64_t end) {
                for (int64_t piece = begin; piece < end; ++piece) {
                  const int64_t slab = piece / tiles;
                  const int64_t left = piece % tiles * kBlock;
                  const int64_t width = std::min(kBlock, fold.columns - left);
                  void* sums = out.at(slab * fold.columns + left);
                  reducer.reset(sums, width);
                  reducer.merge(sums, in.at(slab * fold.rows * fold.columns + left), fold.rows,
                                width, fold.columns);
                }
              });
  if (folds.size() > 1) return mergePartials(reducer, out, folds.subspan(1), results);
  reducer.finish(out.at(0), fold.outer * fold.columns, results);
}

void reduceToWords(const Schedule& schedule, const Reducer& reducer, const Reduction& reduction,
                   Word* out) {
  const Fold& first = reduction.folds[0];
  const Pieces pieces(first);
  const bool isSmall = first.rows * first.columns <= kBlock;
  SmallVector<Fold, kMaxRank> later;
  if (pieces.chunks > 1) later.push_back({first.outer, pieces.chunks, first.columns});
  for (const Fold& fold : std::span(reduction.folds).subspan(1)) later.push_back(fold);

  const Partials partials(reducer, later.empty() ? 0 : first.outer * pieces.chunks * first.columns);
  if (isSmall) {
    foldSmallSlabs(schedule, reducer, first, later.empty() ? out : nullptr, partials);
  } else {
    foldLargeSlabs(schedule, reducer, pieces, later.empty() ? out : nullptr, partials);
  }
  if (!later.empty()) mergePartials(reducer, partials, later, out);
}

}  // namespace

void reduceInto(const Program& program, std::span<const BufferPtr> inputs,
                const Reduction& reduction, HostBuffer& result) {
  const Schedule schedule(program, inputs, {});
  const DType dtype = program.code[program.outputs[0]].dtype;
  const Reducer reducer = findReducer(reduction.kind, dtype);
  if (result.dtype() != DType::boolean) {
    return reduceToWords(schedule, reducer, reduction, static_cast<Word*>(result.bytes()));
  }
  const ThreadScratch words(result.size() * sizeof(Word) + HostBuffer::kPadding);
  reduceToWords(schedule, reducer, reduction, words.as<Word>());
  std::copy_n(words.as<Word>(), result.size(), result.data<bool>());
}

bool isSmallReduction(const HostBuffer& input, const Reduction& reduction) {
  const bool isWords = input.dtype() == DType::float32 || input.dtype() == DType::int32;
  return isWords && input.size() <= kBlock && reduction.folds.size() == 1;
}

void reduceSmall(const HostBuffer& input, const Reduction& reduction, HostBuffer& result) {
  const auto [outer, rows, columns] = reduction.folds[0];
  findReducer(reduction.kind, input.dtype())
      .fold(static_cast<const Word*>(input.bytes()), outer, rows, columns,
            static_cast<Word*>(result.bytes()));
}

}  // namespace weft::cpu

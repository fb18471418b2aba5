#include "cpu/reduce.h"

#include <cstring>

#include "base/threads.h"
#include "cpu/interpreter.h"
#include "cpu/reducer.h"

namespace weft::cpu {
namespace {

// The columns that one task accumulates: long runs to read, yet partial results that stay in cache.
constexpr int64_t kTileColumns = 2 * kBlock;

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
  Scratch memory_;
};

/// The first fold where a block holds whole slabs. It writes to `partials` if `out` is null.
void foldSmallSlabs(const Schedule& schedule, const Reducer& reducer, const Fold& fold, Word* out,
                    const Partials& partials) {
  const int64_t slab = fold.rows * fold.columns;
  const int64_t perBlock = kBlock / slab;
  const int64_t perTask = perBlock * (std::max(schedule.grain(), schedule.program.size / 256) / kBlock);
  runTasks(ceilDiv(fold.outer, perTask), [&](TaskQueue& queue) {
    Interpreter interpreter(schedule);
    std::array<Word, kBlock> folded;
    while (const auto task = queue.next()) {
      const int64_t end = std::min(fold.outer, (*task + 1) * perTask);
      for (int64_t first = *task * perTask; first < end; first += perBlock) {
        const int64_t slabs = std::min(perBlock, end - first);
        const int64_t offset = first * fold.columns;
        reducer.fold(interpreter.produce(first * slab, slabs * slab), slabs, fold.rows, fold.columns,
                     out != nullptr ? out + offset : folded.data());
        if (out != nullptr) continue;
        reducer.reset(partials.at(offset), slabs * fold.columns);
        reducer.accumulate(partials.at(offset), folded.data(), 1, slabs * fold.columns, 0);
      }
    }
  });
}

/// How a fold whose slabs span blocks is cut into pieces, each a chunk of rows by a tile of columns.
struct Pieces {
  explicit Pieces(const Fold& whole)
      : fold(whole),
        tiles(ceilDiv(fold.columns, kTileColumns)),
        blockRows(std::max<int64_t>(kBlock / fold.columns, 1)) {
    const int64_t fewest = std::max(kFewestChunkRows, kElementsPerTask / fold.columns);
    const int64_t wanted = ceilDiv(kEnoughTasks, fold.outer * tiles);
    chunkRows = roundUp(std::max(fewest, ceilDiv(fold.rows, wanted)), blockRows);
    chunks = ceilDiv(fold.rows, chunkRows);
  }

  Fold fold;
  int64_t tiles;
  int64_t blockRows;
  int64_t chunkRows;
  int64_t chunks;
};

/// Writes [outer, chunks, columns] partial results if `out` is null.
void foldLargeSlabs(const Schedule& schedule, const Reducer& reducer, const Pieces& pieces, Word* out,
                    const Partials& partials) {
  const Fold& fold = pieces.fold;
  const int64_t count = fold.outer * pieces.chunks * pieces.tiles;
  const int64_t perTask = std::max<int64_t>(schedule.grain() / ceilDiv(schedule.program.size, count), 1);
  runTasks(ceilDiv(count, perTask), [&](TaskQueue& queue) {
    Interpreter interpreter(schedule);
    // Neighbouring pieces' results share cache lines, so they are only written once complete.
    const Partials sums(reducer, std::min(fold.columns, kTileColumns));
    const auto runPiece = [&](int64_t piece) {
      const int64_t line = piece / pieces.tiles;
      const int64_t left = piece % pieces.tiles * kTileColumns;
      const int64_t width = std::min(kTileColumns, fold.columns - left);
      const int64_t top = line % pieces.chunks * pieces.chunkRows;
      const int64_t bottom = std::min(fold.rows, top + pieces.chunkRows);
      const int64_t origin = line / pieces.chunks * fold.rows * fold.columns + left;

      reducer.reset(sums.at(0), width);
      for (int64_t row = top; row < bottom; row += pieces.blockRows) {
        const int64_t rows = std::min(pieces.blockRows, bottom - row);
        for (int64_t column = 0; column < width; column += kBlock) {
          const int64_t columns = std::min(kBlock, width - column);
          const Word* block = interpreter.produce(origin + row * fold.columns + column, rows * columns);
          reducer.accumulate(sums.at(column), block, rows, columns, row);
        }
      }
      const int64_t offset = line * fold.columns + left;
      if (out != nullptr) return reducer.finish(sums.at(0), width, out + offset);
      std::memcpy(partials.at(offset), sums.at(0), width * reducer.partialBytes);
    };
    while (const auto task = queue.next()) {
      for (int64_t i = *task * perTask; i < std::min(count, (*task + 1) * perTask); ++i) runPiece(i);
    }
  });
}

Partials mergePartials(const Reducer& reducer, const Partials& in, const Fold& fold) {
  Partials out(reducer, fold.outer * fold.columns);
  const int64_t tiles = ceilDiv(fold.columns, kBlock);
  parallelFor(fold.outer * tiles, fold.rows * std::min(fold.columns, kBlock), [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t slab = piece / tiles;
      const int64_t left = piece % tiles * kBlock;
      const int64_t width = std::min(kBlock, fold.columns - left);
      void* sums = out.at(slab * fold.columns + left);
      reducer.reset(sums, width);
      reducer.merge(sums, in.at(slab * fold.rows * fold.columns + left), fold.rows, width, fold.columns);
    }
  });
  return out;
}

void reduceToWords(const Schedule& schedule, const Reducer& reducer, const Reduction& reduction, Word* out) {
  const Fold& first = reduction.folds[0];
  const Pieces pieces(first);
  const bool isSmall = first.rows * first.columns <= kBlock;
  std::vector<Fold> later(reduction.folds.begin() + 1, reduction.folds.end());
  if (pieces.chunks > 1) later.insert(later.begin(), {first.outer, pieces.chunks, first.columns});

  Partials partials(reducer, later.empty() ? 0 : first.outer * pieces.chunks * first.columns);
  if (isSmall) {
    foldSmallSlabs(schedule, reducer, first, later.empty() ? out : nullptr, partials);
  } else {
    foldLargeSlabs(schedule, reducer, pieces, later.empty() ? out : nullptr, partials);
  }
  for (const Fold& fold : later) partials = mergePartials(reducer, partials, fold);
  if (!later.empty()) reducer.finish(partials.at(0), reduction.resultSize(), out);
}

}  // namespace

HostBuffer reduce(const Program& program, const Buffers& inputs, const Reduction& reduction) {
  const Schedule schedule(program, inputs, {});
  const DType dtype = program.code[program.outputs[0]].dtype;
  const Reducer reducer = findReducer(reduction.kind, dtype);
  HostBuffer result(reduction.givesIndices() ? DType::int32 : dtype, reduction.resultSize());
  if (result.dtype() != DType::boolean) {
    reduceToWords(schedule, reducer, reduction, static_cast<Word*>(result.bytes()));
    return result;
  }
  HostBuffer words(DType::int32, result.size());
  reduceToWords(schedule, reducer, reduction, words.data<Word>());
  schedule.table.narrow({{{{words.data<Word>()}}}, result.bytes(), static_cast<size_t>(result.size())});
  return result;
}

}  // namespace weft::cpu

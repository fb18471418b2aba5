#include "cpu/contraction.h"

#include "base/allocator.h"
#include "base/threads.h"

namespace weft::cpu {
namespace {

// A long sum is taken in three stages, which keeps it accurate: a chunk of terms in registers, the
// chunks of a part in the result, and the parts in double. Parts can run on different threads.
constexpr int64_t kChunksPerPart = 16;
constexpr int64_t kMaxPartialSums = int64_t{1} << 22;

// A block's share of b for one chunk, and its share of the result, stay in the L2 cache.
constexpr int64_t kBlockWeights = 128 * kChunkTerms;

// Packing b for one use gains nothing if it is as narrow as this, or if only so many rows use it.
constexpr int64_t kMaxUnpackedColumns = 64;
constexpr int64_t kMaxUnpackedUses = 3 * kTileRowsMultiple;

// The multiplications that take about as long as one element of plain work.
constexpr int64_t kTermsPerElement = 16;

/// Whether the lanes had better share out a sum's terms than its few columns.
bool isNarrow(const Contraction& job, int64_t lanes) {
  const auto hasLongRuns = [&](const ContractionPiece& piece) {
    const GridPoint step = piece.terms.step();
    return step.offset == 1 && step.row == 1 && piece.terms.runLength() >= lanes * job.b.columns;
  };
  return !job.isDepthwise && 2 * job.b.columns <= lanes &&
         std::ranges::all_of(job.pieces, hasLongRuns);
}

/// How a contraction is cut into tasks, each of which is one part of the sums of one block.
struct ContractionPlan {
  ContractionPlan(const Contraction& job, const TileTable& tiles)
      : narrow(isNarrow(job, tiles.panelWidth / 2)) {
    const int64_t columns = job.b.columns;
    int64_t terms = 1;
    for (const ContractionPiece& piece : job.pieces) {
      coveredRows += piece.rows.size();
      terms = std::max(terms, piece.terms.size());
    }
    // Lanes that share a chunk each take 64 of its terms.
    chunkTerms = std::min(terms, narrow ? 32 * tiles.panelWidth : kChunkTerms);
    const int64_t chunks = ceilDiv(terms, chunkTerms);
    const int64_t mostParts = std::max<int64_t>(kMaxPartialSums / (job.rows * columns), 1);
    partTerms = ceilDiv(chunks, std::min(ceilDiv(chunks, kChunksPerPart), mostParts)) * chunkTerms;
    parts = ceilDiv(terms, partTerms);

    // A few tasks for each thread even out their finishing times. Whichever operand is not split
    // between the threads is read by them all, and a is the one that another thread has just
    // written.
    const int64_t threads = threadCount();
    const int64_t work = coveredRows * std::max(columns, tiles.panelWidth / 2) *
                         ceilDiv(std::min(terms, kElementsPerTask), kTermsPerElement);
    const int64_t wanted =
        threads == 1 ? 1
                     : ceilDiv(std::clamp(work / kElementsPerTask, int64_t{1}, 4 * threads), parts);
    const bool hasLargeB = std::min(partTerms, kBlockWeights) * columns > kBlockWeights / 2;
    splitsRows =
        !hasLargeB || (job.pieces.size() == 1 && coveredRows >= threads * 3 * kTileRowsMultiple);
    int64_t rowCuts = !splitsRows ? 1 : hasLargeB ? std::min(wanted, threads) : wanted;
    if (coveredRows > rowCuts * kBlockRows)
      rowCuts = roundUp(ceilDiv(coveredRows, kBlockRows), threads);
    blockRows = roundUp(ceilDiv(std::max<int64_t>(coveredRows, 1), rowCuts), kTileRowsMultiple);
    rowBlockEnds.reserve(job.pieces.size());
    for (const ContractionPiece& piece : job.pieces) {
      rowBlocks += ceilDiv(piece.rows.size(), blockRows);
      rowBlockEnds.push_back(rowBlocks);
    }

    // Pieces take turns with all the chunks of b.
    const int64_t reach = splitsRows || job.pieces.size() == 1 ? chunkTerms : partTerms / 2;
    const int64_t columnCuts = std::max(
        ceilDiv(columns, std::max<int64_t>(kBlockWeights / std::max<int64_t>(reach, 1), 1)),
        ceilDiv(wanted, ceilDiv(std::max<int64_t>(coveredRows, 1), blockRows)));
    blockColumns = roundUp(ceilDiv(columns, columnCuts), 2 * tiles.panelWidth);
    columnBlocks = ceilDiv(columns, blockColumns);
    weight = ceilDiv(work, std::max<int64_t>(tasks(), 1));
  }

  int64_t tasks() const { return parts * rowBlocks * columnBlocks; }

  bool narrow;
  int64_t coveredRows = 0;
  int64_t chunkTerms;
  int64_t partTerms;
  int64_t parts;
  bool splitsRows;  ///< Whether consecutive tasks, which go to one thread, share rows or columns.
  int64_t blockRows;
  int64_t rowBlocks = 0;
  std::vector<int64_t> rowBlockEnds;  ///< For each piece, its blocks and those of the ones before.
  int64_t blockColumns;
  int64_t columnBlocks;
  int64_t weight;
};

/// The second operand as the tile reads it: packed, or where it lies.
struct TileWeights {
  TileWeights(const Contraction& job, const ContractionPlan& plan, const TileTable& tiles)
      : data(job.b.data), rowStep(job.b.columns), panelStep(tiles.panelWidth) {
    const MatrixStack& b = job.b;
    const int64_t width = plan.narrow ? 1 : tiles.panelWidth;
    if (plan.narrow && (b.columns == 1 || (b.isTransposed && b.count == 1))) {
      rowStep = 1;
      panelStep = b.rows;
      return;
    }
    if (job.isDepthwise || (!b.isTransposed && !plan.narrow && b.columns <= width)) return;
    const auto pack = [&] { return Panels(b, width); };
    packed = keptPanels(b, width, PanelForm::plain, pack);
    const bool gains = b.columns > kMaxUnpackedColumns && plan.coveredRows > kMaxUnpackedUses;
    if (!packed && (b.isTransposed || plan.narrow || gains))
      packed = std::make_shared<Panels>(pack());
    if (!packed) return;
    data = packed->data();
    rowStep = width;
    panelStep = packed->panelStep();
  }

  const float* data;
  int64_t rowStep;
  int64_t panelStep;
  PanelsPtr packed;
};

void runContractionTask(const Contraction& job, const ContractionPlan& plan, const TileWeights& b,
                        const TileTable& tiles, int64_t task, float* sums) {
  const int64_t columns = job.b.columns;
  const int64_t blocks = plan.rowBlocks * plan.columnBlocks;
  const int64_t part = task / blocks;
  const int64_t index = task % blocks;
  const int64_t rowBlock = plan.splitsRows ? index / plan.columnBlocks : index % plan.rowBlocks;
  const int64_t left =
      (plan.splitsRows ? index % plan.columnBlocks : index / plan.rowBlocks) * plan.blockColumns;
  const auto pieceEnd = std::ranges::upper_bound(plan.rowBlockEnds, rowBlock);
  const ContractionPiece& piece = job.pieces[pieceEnd - plan.rowBlockEnds.begin()];

  std::array<int64_t, kBlockRows> aRows;
  std::array<int64_t, kBlockRows> outRows;
  size_t rows = 0;
  const int64_t top =
      roundUp(piece.rows.size(), plan.blockRows) - (*pieceEnd - rowBlock) * plan.blockRows;
  const int64_t bottom = std::min(piece.rows.size(), top + plan.blockRows);
  piece.rows.forEachRun(top, bottom,
                        [&, step = piece.rows.step()](GridPoint first, int64_t length) {
                          for (int64_t i = 0; i < length; ++i) {
                            aRows[rows + i] = first.offset + i * step.offset;
                            outRows[rows + i] = (first.row + i * step.row) * columns;
                          }
                          rows += length;
                        });

  TileBlock block{.a = job.a,
                  .b = b.data,
                  .out = sums + part * job.rows * columns,
                  .aRows = {aRows.data(), rows},
                  .outRows = outRows.data(),
                  .aStep = piece.terms.step().offset,
                  .bStep = piece.terms.step().row * b.rowStep,
                  .panelStep = b.panelStep,
                  .firstColumn = left,
                  .endColumn = std::min(columns, left + plan.blockColumns),
                  .isDepthwise = job.isDepthwise};
  std::array<TileRun, kChunkTerms> runs;
  int64_t term = part * plan.partTerms;
  const int64_t endTerm = std::min(piece.terms.size(), term + plan.partTerms);
  // A block with no terms is stored all the same.
  do {
    const int64_t next = std::min(endTerm, term + plan.chunkTerms);
    size_t count = 0;
    piece.terms.forEachRun(term, next, [&](GridPoint first, int64_t length) {
      runs[count++] = {first.offset, first.row * b.rowStep, length};
    });
    block.runs = {runs.data(), count};
    if (next == endTerm && plan.parts == 1) block.epilogue = job.epilogue;
    (plan.narrow ? tiles.sumNarrow : tiles.sum)(block);
    block.addsToOut = true;
    term = next;
  } while (term < endTerm);
}

void joinContractionParts(const Contraction& job, const float* sums, int64_t parts, float* out) {
  const int64_t columns = job.b.columns;
  const auto finish = tileTable().finish;
  parallelFor(job.rows, parts * columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const std::span totals(out + row * columns, columns);
      addParts(sums + row * columns, parts, job.rows * columns, totals);
      finish(totals, job.epilogue, 0, false);
    }
  });
}

}  // namespace

void addParts(const float* parts, int64_t count, int64_t step, std::span<float> out) {
  constexpr int64_t kAtOnce = 64;
  for (int64_t first = 0; first < std::ssize(out); first += kAtOnce) {
    const int64_t length = std::min(kAtOnce, std::ssize(out) - first);
    std::array<double, kAtOnce> totals{};
    for (int64_t part = 0; part < count; ++part) {
      for (int64_t i = 0; i < length; ++i) totals[i] += parts[part * step + first + i];
    }
    for (int64_t i = 0; i < length; ++i) out[first + i] = static_cast<float>(totals[i]);
  }
}

void PointGrid::addAxis(int64_t length, GridPoint step, GridPoint start) {
  origin_ = {origin_.offset + start.offset, origin_.row + start.row};
  size_ *= length;
  if (length <= 1) return;
  GridAxis& outer = axes_[last_];
  const bool continues =
      outer.step.offset == length * step.offset && outer.step.row == length * step.row;
  if (outer.length == 1 || continues) {
    outer = {outer.length * length, step};
  } else {
    axes_[++last_] = {length, step};
  }
}

void contract(const Contraction& contraction, float* out) {
  const TileTable& tiles = tileTable();
  const ContractionPlan plan(contraction, tiles);
  const TileWeights b(contraction, plan, tiles);
  const int64_t sumCount = plan.parts * contraction.rows * contraction.b.columns;
  const Scratch partial(plan.parts > 1 ? sumCount * sizeof(float) : 0);
  float* sums = plan.parts > 1 ? partial.as<float>() : out;

  if (plan.coveredRows < contraction.rows) std::fill_n(sums, sumCount, 0);
  parallelFor(plan.tasks(), plan.weight, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      runContractionTask(contraction, plan, b, tiles, task, sums);
    }
  });
  if (plan.parts > 1) joinContractionParts(contraction, sums, plan.parts, out);
}

}  // namespace weft::cpu

#include "cpu/contraction.h"

#include "base/allocator.h"
#include "base/threads.h"

namespace weft::cpu {
namespace {

// A long sum is taken in three stages, which keeps it accurate: a chunk of terms in registers, the
// chunks of a part in the result, and the parts in double. Parts can run on different threads.
constexpr int64_t kChunkTerms = 256;  // A tile's share of a stays in the L1 cache.
constexpr int64_t kChunksPerPart = 16;
constexpr int64_t kMaxPartialSums = int64_t{1} << 22;

// A wide b that isn't packed is read in this many rows at once, which the prefetcher can follow.
constexpr int64_t kUnpackedChunkTerms = 32;

// A block's share of b for one chunk, and its share of the result, stay in the L2 cache.
constexpr int64_t kBlockWeights = 128 * kChunkTerms;
constexpr int64_t kBlockRows = 32 * kTileRows;

// Packing b gains nothing if it is as narrow as this, or if only so many rows use it.
constexpr int64_t kMaxUnpackedColumns = 64;
constexpr int64_t kMaxUnpackedUses = 2 * kTileRows;

// The multiplications that take about as long as one element of plain work.
constexpr int64_t kTermsPerElement = 16;

/// The second operand as the tile reads it: in panels of a tile's width.
class WeightPanels {
 public:
  WeightPanels(const MatrixStack& b, bool packs, const TileTable& tiles)
      : data(b.data), rowStep(b.columns), panelStep(tiles.panelWidth) {
    if (!packs) return;
    const int64_t rows = b.count * b.rows;
    rowStep = tiles.panelWidth;
    // An odd number of chunks apart, so that panels don't compete for the same sets of the cache.
    panelStep =
        rowStep * (rows > kChunkTerms ? (ceilDiv(rows, kChunkTerms) | 1) * kChunkTerms : rows);
    packed_ = Scratch(ceilDiv(b.columns, rowStep) * panelStep * sizeof(float));
    data = packed_.as<float>();

    constexpr int64_t kSlab = 64;
    const int64_t slabs = ceilDiv(b.rows, kSlab);
    const int64_t down = b.isTransposed ? 1 : b.columns;
    const int64_t across = b.isTransposed ? b.rows : 1;
    const int64_t weight = std::min(kSlab, b.rows) * b.columns;
    parallelFor(b.count * slabs, weight, [&](int64_t begin, int64_t end) {
      for (int64_t slab = begin; slab < end; ++slab) {
        const int64_t above = slab / slabs * b.rows;
        const int64_t top = slab % slabs * kSlab;
        tiles.pack(b.data + above * b.columns + top * down, std::min(kSlab, b.rows - top),
                   b.columns, down, across, packed_.as<float>() + (above + top) * rowStep,
                   panelStep);
      }
    });
  }

  const float* data;
  int64_t rowStep;
  int64_t panelStep;

 private:
  Scratch packed_{0};
};

/// How a contraction is cut into tasks, each of which is one part of the sums of one block.
struct ContractionPlan {
  ContractionPlan(const Contraction& job, int64_t panelWidth) {
    const int64_t columns = job.b.columns;
    int64_t terms = 1;
    for (const ContractionPiece& piece : job.pieces) {
      coveredRows += piece.rows.size();
      terms = std::max(terms, piece.terms.size());
    }
    const bool isWide = !job.isDepthwise && columns > kMaxUnpackedColumns;
    packs = job.b.isTransposed || (isWide && coveredRows > kMaxUnpackedUses);
    chunkTerms = std::min(terms, isWide && !packs ? kUnpackedChunkTerms : kChunkTerms);

    const int64_t chunks = ceilDiv(terms, chunkTerms);
    const int64_t mostParts = std::max<int64_t>(kMaxPartialSums / (job.rows * columns), 1);
    partTerms = ceilDiv(chunks, std::min(ceilDiv(chunks, kChunksPerPart), mostParts)) * chunkTerms;
    parts = ceilDiv(terms, partTerms);

    const int64_t widest = kBlockWeights / chunkTerms;
    blockColumns = roundUp(ceilDiv(columns, ceilDiv(columns, widest)), panelWidth);
    columnBlocks = ceilDiv(columns, blockColumns);

    // A few tasks for each thread even out their finishing times.
    const int64_t wanted = ceilDiv(4 * int64_t{threadCount() - 1} + 1, parts * columnBlocks);
    blockRows = std::clamp(roundUp(coveredRows / wanted, kTileRows), 2 * kTileRows, kBlockRows);
    rowBlockEnds.reserve(job.pieces.size());
    for (const ContractionPiece& piece : job.pieces) {
      rowBlocks += ceilDiv(piece.rows.size(), blockRows);
      rowBlockEnds.push_back(rowBlocks);
    }
    weight = ceilDiv(coveredRows, std::max<int64_t>(rowBlocks, 1)) * blockColumns *
             ceilDiv(std::min(partTerms, kElementsPerTask), kTermsPerElement);
  }

  int64_t coveredRows = 0;
  bool packs;
  int64_t chunkTerms;
  int64_t partTerms;
  int64_t parts;
  int64_t blockColumns;
  int64_t columnBlocks;
  int64_t blockRows;
  int64_t rowBlocks = 0;
  std::vector<int64_t> rowBlockEnds;  ///< For each piece, its blocks and those of the ones before.
  int64_t weight;
};

void runContractionTask(const Contraction& job, const ContractionPlan& plan, const WeightPanels& b,
                        const TileTable& tiles, int64_t task, float* sums) {
  const int64_t columns = job.b.columns;
  const int64_t rowBlock = task % plan.rowBlocks;
  const int64_t left = task / plan.rowBlocks % plan.columnBlocks * plan.blockColumns;
  const int64_t part = task / plan.rowBlocks / plan.columnBlocks;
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
                          for (int64_t i = 0; i < length; ++i, ++rows) {
                            aRows[rows] = first.offset + i * step.offset;
                            outRows[rows] = (first.row + i * step.row) * columns;
                          }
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
    if (next == endTerm && plan.parts == 1) block.epilogue = &job.epilogue;
    tiles.sum(block);
    block.addsToOut = true;
    term = next;
  } while (term < endTerm);
}

void joinContractionParts(const Contraction& job, const float* sums, int64_t parts, float* out) {
  const int64_t columns = job.b.columns;
  const int64_t size = job.rows * columns;
  parallelFor(size, parts, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin, column = begin % columns; i < end; ++i) {
      double total = 0;
      for (int64_t part = 0; part < parts; ++part) total += sums[part * size + i];
      out[i] = job.epilogue(static_cast<float>(total), column);
      if (++column == columns) column = 0;
    }
  });
}

}  // namespace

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
  const ContractionPlan plan(contraction, tiles.panelWidth);
  const WeightPanels b(contraction.b, plan.packs, tiles);
  const int64_t sumCount = plan.parts * contraction.rows * contraction.b.columns;
  const Scratch partial(plan.parts > 1 ? sumCount * sizeof(float) : 0);
  float* sums = plan.parts > 1 ? partial.as<float>() : out;

  if (plan.coveredRows < contraction.rows) std::fill_n(sums, sumCount, 0);
  const int64_t tasks = plan.parts * plan.columnBlocks * plan.rowBlocks;
  parallelFor(tasks, plan.weight, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      runContractionTask(contraction, plan, b, tiles, task, sums);
    }
  });
  if (plan.parts > 1) joinContractionParts(contraction, sums, plan.parts, out);
}

}  // namespace weft::cpu

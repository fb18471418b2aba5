#include "backends/cpu/gemm/contraction_plan.h"

#include "base/threads/cache_sizes.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

constexpr int64_t kChunksPerPart = 16;
constexpr int64_t kMaxPartialSums = int64_t{1} << 22;
constexpr int64_t kNarrowChunkVectors = 64;

/// Adding up the lanes of a vector takes as long as so many terms.
constexpr int64_t kTermsPerLaneSum = 32;

/// The elements of b that a block keeps in the L2 cache, beside its share of a and of the result.
int64_t blockWeights() { return static_cast<int64_t>(cacheSizes().second / 4 / sizeof(float)); }

/// With fewer rows than this, a thread takes longer to fetch all of a large b than to use it.
constexpr int64_t kFewestOwnRows = 3 * kTileRowsMultiple;

/// A few tasks for each thread even out their finishing times.
constexpr int64_t kTasksPerThread = 4;

bool hasTooFewColumns(const ContractionLayout& job, int64_t lanes) {
  const auto hasLongRuns = [&](const ContractionPiece& piece) {
    const GridPoint step = piece.terms.step();
    return step.offset == 1 && step.row == 1 && piece.terms.runLength() >= lanes * job.b.columns &&
           piece.terms.size() >= kTermsPerLaneSum * job.b.columns;
  };
  return job.b.dtype == DType::float32 && !job.isDepthwise && 2 * job.b.columns <= lanes &&
         std::ranges::all_of(job.pieces, hasLongRuns);
}

}  // namespace

ir::IndexRange evenPart(int64_t length, int64_t unit, int64_t parts, int64_t part) {
  const int64_t units = ceilDiv(length, unit);
  return {units * part / parts * unit, std::min(length, units * (part + 1) / parts * unit)};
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

int64_t PointGrid::countAbove(int64_t row) const {
  int64_t reach = row - 1 - origin_.row;
  if (reach < 0 || size_ == 0) return 0;
  int64_t last = 0;
  for (const auto& [length, step] : std::span(axes_).first(last_ + 1)) {
    const int64_t steps = length == 1 ? 0 : std::min(reach / step.row, length - 1);
    last = last * length + steps;
    reach -= steps * step.row;
  }
  return last + 1;
}

SumPlan::SumPlan(const ContractionLayout& job, int64_t lanes)
    : isNarrow(hasTooFewColumns(job, lanes)) {
  for (const ContractionPiece& piece : job.pieces) {
    rows += piece.rows.size();
    terms = std::max(terms, piece.terms.size());
  }
  chunkTerms = std::min(terms, isNarrow ? kNarrowChunkVectors * lanes : kChunkTerms);
  const int64_t chunks = ceilDiv(terms, chunkTerms);
  const int64_t room = job.b.dtype == DType::float32 ? kMaxPartialSums : 0;
  const int64_t mostParts = std::max<int64_t>(room / (job.rows * job.b.allColumns()), 1);
  partTerms = ceilDiv(chunks, std::min(ceilDiv(chunks, kChunksPerPart), mostParts)) * chunkTerms;
  parts = ceilDiv(terms, partTerms);
  groupWidth = job.b.groups == 1 ? job.b.columns : roundUp(job.b.columns, 2 * lanes);
}

int64_t rowsInBand(const ContractionLayout& job, const SumPlan& sums) {
  // A piece at the edge of an image has a row or two for each row of the image.
  constexpr int64_t kFewestRows = 3 * kBlockRows;
  constexpr int64_t kMostRows = 16 * kBlockRows;
  const int64_t threads = threadCount();
  if (job.pieces.size() == 1 || sums.parts > 1 || job.rows < threads * kFewestRows ||
      job.b.count * job.b.rows * job.b.allColumns() > blockWeights()) {
    return 0;
  }
  const int64_t rows = std::clamp(job.rows / (threads * kTasksPerThread), kFewestRows, kMostRows);
  return ceilDiv(job.rows, roundUp(job.rows / rows, threads));
}

TaskPlan::TaskPlan(const ContractionLayout& job, const SumPlan& sums, int64_t lanes)
    : job_(job),
      parts_(sums.parts),
      columns_(job.b.groups * sums.groupWidth),
      rowBlockEnds_(std::ssize(job.pieces)) {
  const int64_t rows = std::max<int64_t>(sums.rows, 1);
  const int64_t columns = columns_;
  const int64_t threads = threadCount();
  work_ = rows * std::max(columns, lanes) *
          ceilDiv(std::min(sums.terms, kElementsPerTask), kTermsPerElement);
  const int64_t mostTasks = threads == 1 ? 1 : kTasksPerThread * threads;
  const int64_t blocks =
      ceilDiv(std::clamp<int64_t>(work_ / kElementsPerTask, 1, mostTasks), parts_);

  // Splitting the rows leaves each thread the part of a that it has just written. But every block
  // of rows reads all of b, and each piece makes blocks of its own.
  const int64_t weights = blockWeights();
  const bool hasLargeB = std::min(sums.partTerms, weights) * columns > weights / 2;
  const bool isOnePiece = job.pieces.size() == 1;
  splitsRows_ = !hasLargeB || (isOnePiece && rows >= threads * kFewestOwnRows);
  int64_t rowCuts = hasLargeB ? std::min(blocks, splitsRows_ ? threads : 1) : blocks;
  if (rows > rowCuts * kBlockRows) rowCuts = roundUp(ceilDiv(rows, kBlockRows), threads);
  const int64_t blockRows = ceilDiv(rows, rowCuts);
  rowUnit_ = blockRows >= kBlockRows / 2 + kTileRowsMultiple ? kTileRowsMultiple : kTileRows;
  for (size_t i = 0; i < job.pieces.size(); ++i) {
    const int64_t own = job.pieces[i].rows.size();
    rowBlockEnds_[i] = rowBlocks_ += std::min(ceilDiv(own, blockRows), ceilDiv(own, rowUnit_));
  }

  // Pieces that follow one another on the same columns find most of their terms still in the cache.
  const int64_t keptTerms =
      splitsRows_ || isOnePiece ? sums.chunkTerms : ceilDiv(sums.partTerms, 2);
  int64_t columnCuts =
      std::max(ceilDiv(columns, ceilDiv(weights, keptTerms)), ceilDiv(blocks, rowCuts));
  if (!splitsRows_ && columnCuts > 1) columnCuts = roundUp(columnCuts, threads);
  // A whole tile if there are enough of them, and otherwise a panel.
  columnUnit_ = (columns >= columnCuts * 8 * lanes ? 4 : 2) * lanes;
  columnBlocks_ = std::clamp<int64_t>(columns / columnUnit_, 1, columnCuts);
}

ContractionTask TaskPlan::operator[](int64_t task) const {
  const int64_t block = task % (rowBlocks_ * columnBlocks_);
  const int64_t rowBlock = splitsRows_ ? block / columnBlocks_ : block % rowBlocks_;
  const int64_t columnBlock = splitsRows_ ? block % columnBlocks_ : block / rowBlocks_;
  const auto end = std::ranges::upper_bound(rowBlockEnds_, rowBlock);
  const int64_t first = end == rowBlockEnds_.begin() ? 0 : end[-1];
  const ContractionPiece& piece = job_.pieces[end - rowBlockEnds_.begin()];
  return {piece, evenPart(piece.rows.size(), rowUnit_, *end - first, rowBlock - first),
          evenPart(columns_, columnUnit_, columnBlocks_, columnBlock),
          task / (rowBlocks_ * columnBlocks_)};
}

}  // namespace weft::cpu

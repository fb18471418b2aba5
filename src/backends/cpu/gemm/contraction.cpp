#include "backends/cpu/gemm/contraction.h"

#include "backends/cpu/gemm/contraction_plan.h"
#include "base/memory/allocator.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

// Packing b for one use gains nothing if it is as narrow as this, or if only so many rows use it.
constexpr int64_t kMaxUnpackedColumns = 64;
constexpr int64_t kMaxUnpackedUses = 3 * kTileRowsMultiple;

/// The second operand as the tile reads it: packed, or where it lies.
struct TileWeights {
  const float* data;
  int64_t rowStep;
  int64_t panelStep;
  PanelsPtr packed = nullptr;
};

/// `uses` is the number of rows that will read it.
TileWeights weightsFor(const Contraction& job, bool isNarrow, int64_t uses, int64_t panelWidth) {
  const MatrixStack& b = job.b;
  if (isNarrow && (b.columns == 1 || (b.isTransposed && b.count == 1))) return {b.data, 1, b.rows};
  const TileWeights inPlace{b.data, b.columns, panelWidth};
  const bool mustPack = isNarrow || b.isTransposed;
  if (!mustPack && (job.isDepthwise || b.columns <= panelWidth)) return inPlace;

  const int64_t width = isNarrow ? 1 : panelWidth;
  const bool gains = b.columns > kMaxUnpackedColumns && uses > kMaxUnpackedUses;
  const PanelsPtr packed =
      panelsOf(b, width, PanelForm::plain, mustPack || gains, [&] { return Panels(b, width); });
  return packed ? TileWeights{packed->data(), width, packed->panelStep(), packed} : inPlace;
}

void runContractionTask(const Contraction& job, const SumPlan& plan, const TileWeights& b,
                        const TileTable& tiles, const ContractionTask& task, float* sums) {
  const int64_t columns = job.b.columns;
  const PointGrid& terms = task.piece.terms;
  std::array<int64_t, kBlockRows> aRows;
  std::array<int64_t, kBlockRows> outRows;
  size_t rows = 0;
  const auto addRows = [&, step = task.piece.rows.step()](GridPoint first, int64_t length) {
    for (int64_t i = 0; i < length; ++i) {
      aRows[rows + i] = first.offset + i * step.offset;
      outRows[rows + i] = (first.row + i * step.row) * columns;
    }
    rows += length;
  };
  task.piece.rows.forEachRun(task.rows.begin, task.rows.end, addRows);

  TileBlock block{.a = job.a,
                  .b = b.data,
                  .out = sums + task.part * job.rows * columns,
                  .aRows = {aRows.data(), rows},
                  .outRows = outRows.data(),
                  .aStep = terms.step().offset,
                  .bStep = terms.step().row * b.rowStep,
                  .panelStep = b.panelStep,
                  .firstColumn = task.columns.begin,
                  .endColumn = task.columns.end,
                  .isDepthwise = job.isDepthwise};
  std::array<TileRun, kChunkTerms> runs;
  int64_t term = task.part * plan.partTerms;
  const int64_t endTerm = std::min(terms.size(), term + plan.partTerms);
  // A block with no terms is stored all the same.
  do {
    const int64_t next = std::min(endTerm, term + plan.chunkTerms);
    size_t count = 0;
    terms.forEachRun(term, next, [&](GridPoint first, int64_t length) {
      runs[count++] = {first.offset, first.row * b.rowStep, length};
    });
    block.runs = {runs.data(), count};
    if (next == endTerm && plan.parts == 1) block.epilogue = job.epilogue;
    (plan.isNarrow ? tiles.sumNarrow : tiles.sum)(block);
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
  const SumPlan plan(contraction, tiles.panelWidth / 2);
  const TaskPlan tasks(contraction, plan, tiles.panelWidth / 2);
  const TileWeights b = weightsFor(contraction, plan.isNarrow, tasks.rows(), tiles.panelWidth);
  const int64_t sumCount = plan.parts * contraction.rows * contraction.b.columns;
  const Scratch partial(plan.parts > 1 ? sumCount * sizeof(float) : 0);
  float* sums = plan.parts > 1 ? partial.as<float>() : out;

  if (tasks.rows() < contraction.rows) std::fill_n(sums, sumCount, 0);
  parallelFor(tasks.size(), tasks.weight(), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      runContractionTask(contraction, plan, b, tiles, tasks[task], sums);
    }
  });
  if (plan.parts > 1) joinContractionParts(contraction, sums, plan.parts, out);
}

}  // namespace weft::cpu

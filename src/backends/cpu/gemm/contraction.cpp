#include "backends/cpu/gemm/contraction.h"

#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

// Packing b for one use gains nothing if it is as narrow as this, or if only so many rows use it.
constexpr int64_t kMaxUnpackedColumns = 64;
constexpr int64_t kMaxUnpackedUses = 3 * kTileRowsMultiple;

}  // namespace

struct Contraction::Operands {
  const void* a;
  const void* b;
  const TileEpilogue& epilogue;
  void* sums;
};

Contraction::Contraction(ContractionLayout layout, const KnownWeights& known)
    : tiles_(tileTable()),
      layout_(std::move(layout)),
      panelWidth_(layout_.b.dtype == DType::float32
                      ? tiles_.panelWidth
                      : static_cast<int64_t>(kPlainPanelBytes / elementSize(layout_.b.dtype))),
      sums_(layout_, panelWidth_ / 2),
      partialBytes_(sums_.parts == 1 ? 0
                                     : paddedBytes(sums_.parts * layout_.rows *
                                                   layout_.b.allColumns() * sizeof(float))),
      rowStep_(sums_.isNarrow ? 1 : layout_.b.allColumns()),
      panelStep_(sums_.isNarrow ? layout_.b.rows : panelWidth_),
      groupStep_(layout_.b.columns),
      panels_(layout_.b, sums_.isNarrow ? 1 : panelWidth_) {
  const MatrixStack& b = layout_.b;
  if (sums_.isNarrow && b.groups == 1 && (b.columns == 1 || (b.isTransposed && b.count == 1)))
    return;
  const bool mustPack = sums_.isNarrow || b.isTransposed;
  if (!mustPack && (layout_.isDepthwise || b.columns <= panelWidth_)) return;

  kept_ = keptPanels(known, b, panels_, PanelForm::plain, [this, &known](void* to) {
    pack(layout_.b, known.values.elements()->bytes(), panels_, to);
  });
  const bool gains = b.columns > kMaxUnpackedColumns && sums_.rows > kMaxUnpackedUses;
  packsEachRun_ = !kept_ && (mustPack || gains);
  if (!kept_ && !packsEachRun_) return;
  rowStep_ = panels_.width;
  panelStep_ = panels_.step;
  groupStep_ = panels_.groupStep;
}

template <class T>
void Contraction::runTask(const ContractionTask& task, const Operands& operands) const {
  const int64_t columns = layout_.b.allColumns();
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

  T* const sums = static_cast<T*>(operands.sums) + task.part * layout_.rows * columns;
  BlockOfSums<T> block{.aRows = {aRows.data(), rows},
                       .outRows = outRows.data(),
                       .aStep = terms.step().offset,
                       .bStep = terms.step().row * rowStep_,
                       .panelStep = panelStep_,
                       .isDepthwise = layout_.isDepthwise};
  const auto sumGroups = [&](bool finishes) {
    const int64_t width = sums_.groupWidth;
    const int64_t own = layout_.b.columns;
    for (int64_t group = task.columns.begin / width; group * width < task.columns.end; ++group) {
      block.a = static_cast<const T*>(operands.a) + group * layout_.groupStep;
      block.b = static_cast<const T*>(operands.b) + group * groupStep_;
      block.out = sums + group * own;
      block.firstColumn = std::max<int64_t>(task.columns.begin - group * width, 0);
      block.endColumn = std::min(task.columns.end - group * width, own);
      if (finishes) block.epilogue = operands.epilogue.from(group * own, group * own);
      if constexpr (std::same_as<T, float>) {
        (sums_.isNarrow ? tiles_.sumNarrow : tiles_.sum)(block);
      } else {
        sumPlainly(block);
      }
    }
  };
  std::array<TileRun, kChunkTerms> runs;
  int64_t term = task.part * sums_.partTerms;
  const int64_t endTerm = std::min(terms.size(), term + sums_.partTerms);
  // A block with no terms is stored all the same.
  do {
    const int64_t next = std::min(endTerm, term + sums_.chunkTerms);
    size_t count = 0;
    terms.forEachRun(term, next, [&](GridPoint first, int64_t length) {
      runs[count++] = {first.offset, first.row * rowStep_, length};
    });
    block.runs = {runs.data(), count};
    // The next chunk, or else the first of the next columns.
    block.toNext = next < endTerm ? (next - term) * block.bStep
                   : task.columns.end < columns
                       ? task.columns.size() / panelWidth_ * panelStep_ - term * block.bStep
                       : 0;
    sumGroups(next == endTerm);
    block.addsToOut = true;
    term = next;
  } while (term < endTerm);
}

void Contraction::runProgram(const ContractionTask& task, float* out,
                             ProgramRunner& program) const {
  const int64_t columns = layout_.b.allColumns();
  const auto inResult = [&](int64_t column) {
    return column / sums_.groupWidth * layout_.b.columns +
           std::min(column % sums_.groupWidth, layout_.b.columns);
  };
  const int64_t left = inResult(task.columns.begin);
  const int64_t width = inResult(task.columns.end) - left;
  const auto [top, bottom] = task.rows;
  if (width == columns) return program.run(out, top * columns, (bottom - top) * columns);
  for (int64_t row = top; row < bottom; ++row) program.run(out, row * columns + left, width);
}

void Contraction::runBand(ir::IndexRange rows, const Operands& operands,
                          ProgramRunner& program) const {
  const ir::IndexRange columns{0, layout_.b.groups * sums_.groupWidth};
  for (const ContractionPiece& piece : layout_.pieces) {
    const int64_t end = piece.rows.countAbove(rows.end);
    for (int64_t top = piece.rows.countAbove(rows.begin); top < end; top += kBlockRows) {
      runTask<float>({piece, {top, std::min(end, top + kBlockRows)}, columns, 0}, operands);
    }
  }
  const int64_t width = layout_.b.allColumns();
  program.run(static_cast<float*>(operands.sums), rows.begin * width, rows.size() * width);
}

void Contraction::runRows(const float* a, const float* b, const TileEpilogue& epilogue, float* out,
                          ir::IndexRange rows, ProgramRunner& program) const {
  runBand(rows, {a, kept_ ? kept_->as<void>() : b, epilogue, out}, program);
}

template <class T>
void Contraction::runAllTasks(const Operands& operands) const {
  if (sums_.rows < layout_.rows) {
    std::fill_n(static_cast<T*>(operands.sums), sums_.parts * layout_.rows * layout_.b.allColumns(),
                T());
  }
  if (const int64_t rows = std::same_as<T, float> ? rowsInBand(layout_, sums_) : 0) {
    return runTasks(ceilDiv(layout_.rows, rows), [&](TaskQueue& queue) {
      ProgramRunner program(operands.epilogue);
      while (const auto band = queue.next()) {
        runBand({*band * rows, std::min(layout_.rows, (*band + 1) * rows)}, operands, program);
      }
    });
  }
  const TaskPlan tasks(layout_, sums_, panelWidth_ / 2);
  // The rows of one piece among several lie apart, and a program is slow on a few elements.
  const bool isOnePiece = layout_.pieces.size() == 1;
  parallelFor(tasks.size(), tasks.weight(), [&](int64_t begin, int64_t end) {
    ProgramRunner program(isOnePiece ? operands.epilogue : TileEpilogue());
    for (int64_t index = begin; index < end; ++index) {
      const ContractionTask task = tasks[index];
      runTask<T>(task, operands);
      if (program) runProgram(task, static_cast<float*>(operands.sums), program);
    }
  });
  if (isOnePiece) return;
  runProgramOnAll(operands.epilogue, static_cast<float*>(operands.sums),
                  layout_.rows * layout_.b.allColumns());
}

void Contraction::run(const void* a, const void* b, const TileEpilogue& epilogue, void* out,
                      void* scratch) const {
  const bool finishesLater = sums_.parts > 1 || (sums_.rows < layout_.rows && !epilogue.isEmpty());
  const TileEpilogue none;
  Operands operands{a, kept_ ? kept_->as<void>() : b, finishesLater ? none : epilogue,
                    sums_.parts > 1 ? scratch : out};
  if (packsEachRun_) {
    void* packed = static_cast<std::byte*>(scratch) + partialBytes_;
    pack(layout_.b, b, panels_, packed);
    operands.b = packed;
  }
  withProductType(layout_.b.dtype, [&]<class T>(T /*type*/) { runAllTasks<T>(operands); });
  if (!finishesLater) return;

  const int64_t columns = layout_.b.allColumns();
  parallelFor(layout_.rows, sums_.parts * columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const std::span totals(static_cast<float*>(out) + row * columns, columns);
      if (sums_.parts > 1) {
        addParts(static_cast<float*>(scratch) + row * columns, sums_.parts, layout_.rows * columns,
                 totals);
      }
      tiles_.finish(totals, epilogue.from(row * columns, 0), 0, false);
    }
    ProgramRunner(epilogue).run(static_cast<float*>(out), begin * columns, (end - begin) * columns);
  });
}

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

}  // namespace weft::cpu

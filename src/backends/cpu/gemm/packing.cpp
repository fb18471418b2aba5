#include "backends/cpu/gemm/packing.h"

#include <mutex>

#include "backends/cpu/gemm/microkernel.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// A second copy of a larger matrix would cost more in memory than it saves in time.
constexpr int64_t kMaxKeptElements = int64_t{1} << 24;

/// The rows that are packed at a time.
constexpr int64_t kSlab = 32;

/// `TileTable::pack`, for panels of any type and width.
template <class T, int64_t kWidth>
void packPlainly(const T* in, int64_t rows, int64_t columns, int64_t rowStep, int64_t columnStep,
                 T* out, int64_t panelStep) {
  for (int64_t left = 0; left < columns; left += kWidth, out += panelStep) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < kWidth; ++i) {
        out[row * kWidth + i] =
            left + i < columns ? in[(left + i) * columnStep + row * rowStep] : 0;
      }
    }
  }
}

template <class T>
void packMatrices(const MatrixStack& matrices, const T* from, const PanelLayout& panels, T* to) {
  auto packSlab = packPlainly<T, kPlainPanelBytes / sizeof(T)>;
  if constexpr (std::same_as<T, float>) {
    packSlab = panels.width == 1 ? packPlainly<float, 1> : tileTable().pack;
  }
  const int64_t rows = matrices.rows;
  const int64_t columns = matrices.columns;
  const int64_t slabs = ceilDiv(rows, kSlab);
  const int64_t groups = matrices.groups;
  const int64_t inner = matrices.isTransposed ? rows : columns;
  const int64_t down = matrices.isTransposed ? 1 : groups * inner;
  const int64_t across = matrices.isTransposed ? groups * inner : 1;
  const auto packSlabs = [&](int64_t begin, int64_t end) {
    for (int64_t slab = begin; slab < end; ++slab) {
      const int64_t above = slab / slabs * rows;
      const int64_t top = slab % slabs * kSlab;
      for (int64_t group = 0; group < groups; ++group) {
        packSlab(from + above * groups * columns + group * inner + top * down,
                 std::min(kSlab, rows - top), columns, down, across,
                 to + group * panels.groupStep + (above + top) * panels.width, panels.step);
      }
    }
  };
  parallelFor(matrices.count * slabs, std::min(kSlab, rows) * groups * columns, packSlabs);
}

/// Undoes `packMatrices`.
template <class T>
void unpackMatrices(const MatrixStack& matrices, const T* from, const PanelLayout& panels, T* to) {
  const int64_t rows = matrices.rows;
  const int64_t columns = matrices.columns;
  const int64_t groups = matrices.groups;
  const int64_t inner = matrices.isTransposed ? rows : columns;
  const int64_t down = matrices.isTransposed ? 1 : groups * inner;
  const int64_t across = matrices.isTransposed ? groups * inner : 1;
  parallelFor(matrices.count * rows, groups * columns, [&](int64_t begin, int64_t end) {
    for (int64_t group = 0; group < groups; ++group) {
      for (int64_t left = 0; left < columns; left += panels.width) {
        const T* panel = from + group * panels.groupStep + left / panels.width * panels.step;
        const int64_t width = std::min(panels.width, columns - left);
        for (int64_t row = begin; row < end; ++row) {
          T* out = to + row / rows * rows * groups * columns + group * inner + row % rows * down;
          for (int64_t i = 0; i < width; ++i)
            out[(left + i) * across] = panel[row * panels.width + i];
        }
      }
    }
  });
}

/// A buffer's panels, for each of the last few ways in which it was used.
class PanelsMemo final : public detail::Memo {
 public:
  using Key = std::tuple<MatrixStack, int64_t, PanelForm>;

  /// If `waits`, a first use is only noted. Threads that arrive together make them once.
  KeptPanels find(const Key& key, bool waits, size_t bytes,
                  const std::function<KeptPanels()>& make) {
    const std::lock_guard lock(mutex_);
    auto known = std::ranges::find(uses_, key, &Use::key);
    if (known == uses_.end()) {
      std::shift_right(uses_.begin(), uses_.end(), 1);
      known = uses_.begin();
      *known = {key, nullptr, static_cast<int64_t>(bytes)};
      recount();
      if (waits) return nullptr;
    }
    if (!known->panels) {
      known->panels = make();
      recount();
    }
    return known->panels;
  }

 private:
  struct Use {
    Key key;
    KeptPanels panels;
    int64_t bytes;
  };

  void recount() {
    int64_t bytes = 0;
    for (const Use& use : uses_) bytes += use.panels ? use.bytes : 0;
    setBytes(bytes);
  }

  std::mutex mutex_;
  std::array<Use, 3> uses_{};
};

}  // namespace

PanelLayout::PanelLayout(const MatrixStack& matrices, int64_t panelWidth) : width(panelWidth) {
  const int64_t rows = matrices.count * matrices.rows;
  // An odd number of times a few rows apart, so that panels don't compete for the same sets of the
  // cache. So few that packed weights mostly fit in the block that the last original has left.
  constexpr int64_t kStagger = 8;
  step = width * (rows < kChunkTerms ? rows : (ceilDiv(rows, kStagger) | 1) * kStagger);
  groupStep = ceilDiv(matrices.columns, width) * step;
  bytes = matrices.groups * groupStep * elementSize(matrices.dtype);
}

void pack(const MatrixStack& matrices, const void* from, const PanelLayout& panels, void* to) {
  withProductType(matrices.dtype, [&]<class T>(T /*type*/) {
    packMatrices(matrices, static_cast<const T*>(from), panels, static_cast<T*>(to));
  });
}

KeptPanels keptPanels(const KnownWeights& known, const MatrixStack& matrices,
                      const PanelLayout& panels, PanelForm form,
                      const std::function<void(void*)>& write) {
  if (!known.values) return nullptr;
  const Weight* weight = known.values.weight();
  const bool replaces = weight != nullptr && form == PanelForm::plain &&
                        weight->size() == matrices.count * matrices.rows * matrices.allColumns();
  if (!replaces && known.values.size() > kMaxKeptElements) return nullptr;
  const auto make = [&] {
    auto kept = std::make_shared<const Scratch>(paddedBytes(panels.bytes));
    write(kept->as<void>());
    if (!replaces) return kept;
    weight->leaveTo([matrices, panels, kept](void* to) {
      withProductType(matrices.dtype, [&]<class T>(T /*type*/) {
        unpackMatrices(matrices, kept->as<T>(), panels, static_cast<T*>(to));
      });
    });
    return kept;
  };
  return known.values.memo<PanelsMemo>().find({matrices, panels.width, form}, known.runsOnce,
                                              panels.bytes, std::cref(make));
}

}  // namespace weft::cpu

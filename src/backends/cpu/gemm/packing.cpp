#include "backends/cpu/gemm/packing.h"

#include <mutex>

#include "backends/cpu/gemm/microkernel.h"
#include "base/memory/memo.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// A second copy of a larger matrix would cost more in memory than it saves in time.
constexpr int64_t kMaxKeptElements = int64_t{1} << 24;

/// The rows that are packed at a time.
constexpr int64_t kSlab = 32;

/// `TileTable::pack`, for panels of one column.
void packColumns(const float* in, int64_t rows, int64_t columns, int64_t rowStep,
                 int64_t columnStep, float* out, int64_t panelStep) {
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row) {
      out[column * panelStep + row] = in[column * columnStep + row * rowStep];
    }
  }
}

/// A buffer's panels, for each of the last few ways in which it was used.
class PanelsMemo final : public detail::Memo {
 public:
  using Key = std::tuple<int64_t, int64_t, bool, int64_t, PanelForm>;

  PanelsPtr find(const Key& key, const std::function<Panels()>& pack) {
    {
      const std::lock_guard lock(mutex_);
      const auto known = std::ranges::find(uses_, key, &Use::key);
      if (known == uses_.end()) {
        std::shift_right(uses_.begin(), uses_.end(), 1);
        uses_[0] = {key, nullptr};
        recount();
        return nullptr;
      }
      if (known->panels) return known->panels;
    }
    auto panels = std::make_shared<const Panels>(pack());
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(uses_, key, &Use::key);
    if (known != uses_.end()) known->panels = panels;
    recount();
    return panels;
  }

 private:
  struct Use {
    Key key;
    PanelsPtr panels;
  };

  void recount() {
    int64_t bytes = 0;
    for (const Use& use : uses_) bytes += use.panels ? use.panels->bytes() : 0;
    setBytes(bytes);
  }

  std::mutex mutex_;
  std::array<Use, 3> uses_{};
};

}  // namespace

Panels::Panels(int64_t rows, int64_t columns, int64_t width)
    // An odd number of slabs apart, so that panels don't compete for the same sets of the cache.
    : panelStep_(width * (rows < kChunkTerms ? rows : (ceilDiv(rows, kSlab) | 1) * kSlab)),
      bytes_(ceilDiv(columns, width) * panelStep_ * int64_t{sizeof(float)}),
      memory_(bytes_ + HostBuffer::kPadding) {}

Panels::Panels(const MatrixStack& matrices, int64_t width)
    : Panels(matrices.count * matrices.rows, matrices.columns, width) {
  const auto pack = width == 1 ? packColumns : tileTable().pack;
  const int64_t rows = matrices.rows;
  const int64_t columns = matrices.columns;
  const int64_t slabs = ceilDiv(rows, kSlab);
  const int64_t down = matrices.isTransposed ? 1 : columns;
  const int64_t across = matrices.isTransposed ? rows : 1;
  const auto packSlabs = [&](int64_t begin, int64_t end) {
    for (int64_t slab = begin; slab < end; ++slab) {
      const int64_t above = slab / slabs * rows;
      const int64_t top = slab % slabs * kSlab;
      pack(matrices.data + above * columns + top * down, std::min(kSlab, rows - top), columns, down,
           across, data() + (above + top) * width, panelStep_);
    }
  };
  parallelFor(matrices.count * slabs, std::min(kSlab, rows) * columns, packSlabs);
}

PanelsPtr panelsOf(const MatrixStack& matrices, int64_t width, PanelForm form, bool packsForOneUse,
                   const std::function<Panels()>& pack) {
  if (matrices.whole != nullptr && matrices.whole->size() <= kMaxKeptElements) {
    const PanelsMemo::Key key{matrices.rows, matrices.columns, matrices.isTransposed, width, form};
    if (PanelsPtr kept = detail::Memo::of<PanelsMemo>(*matrices.whole).find(key, pack)) return kept;
  }
  return packsForOneUse ? std::make_shared<const Panels>(pack()) : nullptr;
}

}  // namespace weft::cpu

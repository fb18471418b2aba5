#include "backends/cpu/quantized/packed_weights.h"

#include <cstring>
#include <mutex>

#include "base/memory/allocator.h"
#include "base/memory/memo.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

template <int64_t kTerms>
void packIntegerPanel(const IntegerPanels& to, const HostBuffer& source, int64_t panel) {
  const auto [count, depth, columns, matrixStep, termStep, columnStep, areSigned] = to.matrices;
  const int64_t width = to.tile->panelWidth;
  const int64_t left = panel % to.panelsPerMatrix * width;
  const int64_t used = std::min(width, columns - left);
  const uint8_t flip = areSigned ? 0 : 0x80;
  const uint8_t* const from = static_cast<const uint8_t*>(source.bytes()) +
                              panel / to.panelsPerMatrix * matrixStep + left * columnStep;
  int8_t* const weights = to.weights + panel * to.panelBytes();
  std::memset(weights, 0, to.panelBytes());
  std::array<uint32_t, kSumColumns> sums{};
  for (int64_t term = 0; term < depth; ++term) {
    int8_t* const line = weights + term / kTerms * kTerms * width + term % kTerms;
    for (int64_t i = 0; i < used; ++i) {
      const auto weight = static_cast<int8_t>(from[term * termStep + i * columnStep] ^ flip);
      line[i * kTerms] = weight;
      sums[i] += weight;
    }
  }
  std::copy_n(sums.begin(), width, to.columnSums + panel * width);
}

/// It passes over a tile that would spend half its work on padding.
const IntegerTile* fastestTileFor(int64_t depth) {
  const std::vector<const IntegerTile*> tiles = integerTiles();
  return *std::ranges::find_if(tiles, [&](const IntegerTile* tile) {
    return tile->stepMultiple == 1 || 2 * depth > tile->stepMultiple * termsPerStep(tile->form);
  });
}

struct KeptIntegerPanels : IntegerPanels {
  KeptIntegerPanels(const IntegerPanels& layout, const HostBuffer& source)
      : IntegerPanels(layout), memory(bytes()) {
    pack(source, memory.as<void>());
  }

  Scratch memory;
};

/// A buffer's panels, for each of the last two ways in which it was used.
class IntegerPanelsMemo final : public detail::Memo {
 public:
  using Kept = std::shared_ptr<const IntegerPanels>;

  Kept find(const IntegerPanels& layout, const Constant& source) {
    const std::lock_guard lock(mutex_);
    for (const Kept& kept : uses_) {
      if (kept && kept->tile == layout.tile && kept->matrices == layout.matrices) return kept;
    }
    uses_[1] =
        std::exchange(uses_[0], std::make_shared<KeptIntegerPanels>(layout, *source.elements()));
    setBytes(static_cast<int64_t>(uses_[0]->bytes() + (uses_[1] ? uses_[1]->bytes() : 0)));
    const ByteMatrices& all = layout.matrices;
    const Weight* weight = source.weight();
    if (weight != nullptr && weight->size() == all.count * all.depth * all.columns) {
      weight->leaveTo([kept = uses_[0]](void* elements) { kept->unpack(elements); });
    }
    return uses_[0];
  }

 private:
  std::mutex mutex_;
  std::array<Kept, 2> uses_;
};

}  // namespace

IntegerPanels::IntegerPanels(const ByteMatrices& given)
    : matrices(given),
      tile(fastestTileFor(given.depth)),
      steps(roundUp(ceilDiv(given.depth, termsPerStep(tile->form)), tile->stepMultiple)),
      panelsPerMatrix(ceilDiv(given.columns, tile->panelWidth)) {}

size_t IntegerPanels::bytes() const {
  const int64_t panels = matrices.count * panelsPerMatrix;
  return roundUp(panels * panelBytes(), 64) + panels * tile->panelWidth * sizeof(int32_t);
}

void IntegerPanels::pack(const HostBuffer& source, void* memory) {
  const int64_t panels = matrices.count * panelsPerMatrix;
  weights = static_cast<int8_t*>(memory);
  columnSums = reinterpret_cast<int32_t*>(weights + roundUp(panels * panelBytes(), 64));
  const auto packPanel = tile->form == TermForm::words ? packIntegerPanel<2> : packIntegerPanel<4>;
  parallelFor(panels, panelBytes(), [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) packPanel(*this, source, panel);
  });
}

void IntegerPanels::unpack(void* elements) const {
  const int64_t terms = termsPerStep(tile->form);
  const int64_t width = tile->panelWidth;
  const int64_t columns = matrices.columns;
  parallelFor(matrices.count * columns, matrices.depth, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t matrix = i / columns;
      const int64_t column = i % columns;
      const int8_t* const from = weights +
                                 (matrix * panelsPerMatrix + column / width) * panelBytes() +
                                 column % width * terms;
      uint8_t* const to = static_cast<uint8_t*>(elements) + matrix * matrices.matrixStep +
                          column * matrices.columnStep;
      for (int64_t term = 0; term < matrices.depth; ++term) {
        const int64_t inStep = term & (terms - 1);
        to[term * matrices.termStep] =
            from[(term - inStep) * width + inStep] ^ (matrices.areSigned ? 0 : 0x80);
      }
    }
  });
}

std::shared_ptr<const IntegerPanels> keptIntegerPanels(const ByteMatrices& matrices,
                                                       const Constant& source) {
  return source.memo<IntegerPanelsMemo>().find(IntegerPanels(matrices), source);
}

}  // namespace weft::cpu

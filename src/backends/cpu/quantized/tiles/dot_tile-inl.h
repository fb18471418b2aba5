// The loops around a dot-product instruction. They must be compiled for the instruction's target,
// so each user includes them in a namespace of its own, after <cstring> and tile.h. An `Isa` has:
//
//   kForm, kRows, kPanels              The tile.
//   Vector                             A panel's width of int32.
//   splat(word), load(weights)         One step of a row of x, and of a panel.
//   dot(sums, x, weights)              The sums, with each lane's products added.

template <class Isa>
constexpr int64_t kPanelWidthOf = sizeof(typename Isa::Vector) / sizeof(int32_t);

template <class Isa, int kRows, int kPanels>
[[gnu::always_inline]] inline void sumDotTile(const IntegerBlock& block, int64_t top,
                                              int64_t panel) {
  constexpr int64_t kWidth = kPanelWidthOf<Isa>;
  constexpr int64_t kWeightsPerStep = kWidth * termsPerStep(Isa::kForm);
  const int64_t steps = block.steps;
  const int64_t pitch = block.xPitch;
  const uint8_t* const x = block.x + top * pitch;
  const int8_t* const first = block.weights + panel * steps * kWeightsPerStep;
  int32_t word = 0;

  typename Isa::Vector sums[kRows][kPanels];
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kPanels; ++i) sums[i / kPanels][i % kPanels] = Isa::splat(0);

  for (int64_t step = 0; step < steps; ++step) {
    typename Isa::Vector weights[kPanels];
#pragma GCC unroll 8
    for (int i = 0; i < kPanels; ++i) {
      weights[i] = Isa::load(first + (i * steps + step) * kWeightsPerStep);
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      std::memcpy(&word, x + row * pitch + step * kStepBytes, kStepBytes);
      const auto terms = Isa::splat(word);
#pragma GCC unroll 8
      for (int i = 0; i < kPanels; ++i) sums[row][i] = Isa::dot(sums[row][i], terms, weights[i]);
    }
  }

  int32_t* const out = block.sums + top * kSumColumns + panel * kWidth;
#pragma GCC unroll 8
  for (int i = 0; i < kPanels; ++i) {
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const auto sum = sums[row][i];
      std::memcpy(out + row * kSumColumns + i * kWidth, &sum, sizeof(sum));
    }
  }
}

/// For up to `kRows` rows at the bottom.
template <class Isa, int kRows, int kPanels>
void sumLastDotTile(const IntegerBlock& block, int64_t top, int64_t panel) {
  if (block.rows - top == kRows) return sumDotTile<Isa, kRows, kPanels>(block, top, panel);
  if constexpr (kRows > 1) sumLastDotTile<Isa, kRows - 1, kPanels>(block, top, panel);
}

template <class Isa, int kPanels>
void sumDotPanels(const IntegerBlock& block, int64_t panel) {
  const IntegerBlock own = block;  // No store to the sums can change it.
  for (; panel + kPanels <= own.panels; panel += kPanels) {
    int64_t top = 0;
    for (; top + Isa::kRows <= own.rows; top += Isa::kRows) {
      sumDotTile<Isa, Isa::kRows, kPanels>(own, top, panel);
    }
    if (top < own.rows) sumLastDotTile<Isa, Isa::kRows - 1, kPanels>(block, top, panel);
  }
  if constexpr (kPanels > 1) sumDotPanels<Isa, kPanels / 2>(block, panel);
}

template <class Isa>
void sumDotBlock(const IntegerBlock& block) {
  sumDotPanels<Isa, Isa::kPanels>(block, 0);
}

template <class Isa>
constexpr IntegerTile dotTileOf(std::string_view name) {
  return {name, Isa::kForm, Isa::kRows, kPanelWidthOf<Isa>, sumDotBlock<Isa>};
}

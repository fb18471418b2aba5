// The micro-kernel under integer products and convolutions. Each kind of dot-product instruction
// has a file here, and all else is shared.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace weft::cpu {

/// How a tile wants the terms of x. The weights are always signed bytes.
enum class TermForm : uint8_t { unsignedBytes, signedBytes, words };

/// A step is the terms that one 32-bit lane multiplies at once.
constexpr int64_t termsPerStep(TermForm form) { return form == TermForm::words ? 2 : 4; }
inline constexpr int64_t kStepBytes = 4;

/// The pitch of a block of sums, and so the most columns that it has.
inline constexpr int64_t kSumColumns = 64;

/// Terms that were taken out of one step of a row of x, and are multiplied apart.
struct Spill {
  int64_t step;
  int32_t row;
  int32_t terms;
};

/// sums[row][column] = the sum over all steps' terms of x[row][term] * weights[term][column].
/// In a panel, each step holds the terms of one column after another.
struct IntegerBlock {
  const uint8_t* x;
  int64_t xPitch;  ///< In bytes.
  int64_t rows;    ///< Both x and the sums have room for whole tiles.
  const int8_t* weights;
  int64_t panels;
  int64_t steps;
  int32_t* sums;
  std::span<const Spill> spills;
};

struct IntegerTile {
  std::string_view name;
  TermForm form;
  int64_t rows;
  int64_t panelWidth;
  void (*sum)(const IntegerBlock& block);
  int64_t stepMultiple = 1;

  // The rest is for an instruction that could saturate.

  /// Readies the rows of x, each of `depth` terms, and counts the spills: one a step at most.
  int64_t (*takeOutSpills)(uint8_t* x, int64_t pitch, int64_t rows, int64_t depth,
                           Spill* spills) = nullptr;
  int32_t weightsShift = 0;  ///< What it adds to each weight.
  /// One for the same panels that has fewer spills if x's zero point is near the middle.
  const IntegerTile* centered = nullptr;
};

// Each is null unless this CPU and its system can run it.
const IntegerTile* amxTile();
const IntegerTile* avx512VnniTile();
const IntegerTile* avxVnniTile();
const IntegerTile* avx2Tile();
const IntegerTile* armDotTile();

/// Those that suit the SIMD target in use, the fastest first.
std::vector<const IntegerTile*> integerTiles();

/// Makes this tile the first choice, for tests. Null ends that.
void preferIntegerTile(const IntegerTile* tile);

}  // namespace weft::cpu

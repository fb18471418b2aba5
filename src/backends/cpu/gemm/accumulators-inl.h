// A tile of sums in registers, and how it is finished and stored. Matrix products and every kind of
// convolution end in this.
#if defined(WEFT_CPU_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_SUMS_INL_H
#undef WEFT_CPU_SUMS_INL_H
#else
#define WEFT_CPU_SUMS_INL_H
#endif

#include <algorithm>

#include "backends/cpu/gemm/epilogue.h"
#include "backends/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// Calls `visit(sum, row, lane)`. The sums stay in registers only if every such loop is unrolled.
template <int kRows, int kVectors, class Visit>
HWY_INLINE void forEachSum(Floats (&sums)[kRows][kVectors], const Visit& visit) {
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 8
    for (int vector = 0; vector < kVectors; ++vector) {
      visit(sums[row][vector], row, vector * kLanes);
    }
  }
}

template <int kRows, int kVectors>
HWY_INLINE void clearSums(Floats (&sums)[kRows][kVectors]) {
  forEachSum(sums, [](Floats& sum, int /*row*/, int64_t /*lane*/) HWY_ATTR { sum = hn::Zero(df); });
}

/// All of an epilogue but its curve. `at(values, lane)` loads the biases or slopes for a vector.
template <int kRows, int kVectors, class At>
HWY_INLINE void shiftAndClamp(Floats (&sums)[kRows][kVectors], const TileEpilogue& epilogue,
                              const At& at) {
  if (epilogue.hasBias) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane)
                         HWY_ATTR { sum = hn::Add(sum, at(epilogue.bias, lane)); });
  }
  if (epilogue.hasSlopes) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane) HWY_ATTR {
      sum = hn::IfThenElse(hn::Lt(sum, hn::Zero(df)), hn::Mul(sum, at(epilogue.slopes, lane)), sum);
    });
  }
  if (epilogue.clamps) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t /*lane*/) HWY_ATTR {
      sum = atMost(atLeast(sum, splat(epilogue.low)), splat(epilogue.high));
    });
  }
}

/// A whole epilogue, on one vector.
template <class At>
HWY_INLINE Floats finished(Floats sum, const TileEpilogue& epilogue, const At& at) {
  Floats sums[1][1] = {{sum}};
  shiftAndClamp(sums, epilogue, at);
  sum = sums[0][0];
  if (epilogue.curve == ir::Curve::none) return sum;
  if (epilogue.curve == ir::Curve::sigmoid) return math::sigmoid(sum);
  return hn::IfThenElse(hn::Gt(sum, hn::Zero(df)), sum, math::expm1(sum));
}

/// For `shiftAndClamp`, where the first lane is in this column and the others follow.
HWY_INLINE auto fromColumn(int64_t column) {
  return [=](const float* values, int64_t lane)
             HWY_ATTR { return hn::LoadU(df, values + column + lane); };
}

/// The leading rows and columns of a tile are stored, the first of these at `column` of their rows.
struct SumsTarget {
  int rows;
  int64_t column;
  int64_t columns;
  const TileEpilogue& epilogue;
  bool addsToOut = false;
};

/// `sums` has rows of `pitch` floats.
[[maybe_unused]] HWY_NOINLINE static void storeOneByOne(const float* sums, int64_t pitch,
                                                        float* const* rows, SumsTarget target) {
  const TileEpilogue epilogue = target.epilogue;
  for (int64_t lane = 0; lane < target.columns; lane += kLanes) {
    const int64_t room = target.columns - lane;
    for (int row = 0; row < target.rows; ++row) {
      float* to = rows[row] + target.column + lane;
      Floats sum = hn::LoadU(df, sums + row * pitch + lane);
      if (target.addsToOut) sum = hn::Add(sum, loadWithin(to, room));
      storeWithin(finished(sum, epilogue, fromColumn(target.column + lane)),
                  reinterpret_cast<Word*>(to), room);
    }
  }
}

/// `rowAt(row)` points to the start of a row of the result.
template <int kRows, int kVectors, class RowAt>
HWY_INLINE void storeSums(Floats (&sums)[kRows][kVectors], const RowAt& rowAt, SumsTarget target) {
  constexpr int64_t kWidth = kVectors * kLanes;
  // A curve needs the registers that the other sums are in.
  if (HWY_UNLIKELY(target.columns < kWidth || target.epilogue.curve != ir::Curve::none)) {
    std::array<float, kRows * kWidth> spare;
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane)
                         HWY_ATTR { hn::StoreU(sum, df, &spare[row * kWidth + lane]); });
    std::array<float*, kRows> rows;
    for (int row = 0; row < target.rows; ++row) rows[row] = rowAt(row);
    target.columns = std::min(target.columns, kWidth);
    return storeOneByOne(spare.data(), kWidth, rows.data(), target);
  }
  if (target.addsToOut) {
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
      sum = hn::Add(sum, hn::LoadU(df, rowAt(row) + target.column + lane));
    });
  }
  shiftAndClamp(sums, target.epilogue, fromColumn(target.column));
  float* to = nullptr;
  forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
    if (HWY_UNLIKELY(row >= target.rows)) return;
    if (lane == 0) to = rowAt(row) + target.column;
    hn::StoreU(sum, df, to + lane);
  });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

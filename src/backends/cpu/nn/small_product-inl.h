// The small products and transposes inside attention, on operands that are in a near cache.
#if defined(WEFT_CPU_SMALL_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_SMALL_PRODUCT_INL_H
#undef WEFT_CPU_SMALL_PRODUCT_INL_H
#else
#define WEFT_CPU_SMALL_PRODUCT_INL_H
#endif

#include <algorithm>

#include "backends/cpu/simd/vector-inl.h"
#include "base/shape.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// out[row, column] = the sum over the terms of a[row, term] * b[term, column].
struct SmallProduct {
  int64_t rows;
  int64_t terms;
  int64_t columns;
  const float* a;
  int64_t aRowStep;
  int64_t aTermStep;
  const float* b;  ///< Its rows are read up to a whole number of vectors.
  int64_t bStep;
  float* out;
  int64_t outStep;
  bool addsToOut = false;
};

/// Covers `kVectors` vectors of columns, of which the last may be partial.
template <int kRows, int kVectors>
HWY_NOINLINE void multiplyColumns(const SmallProduct& given, int64_t left) {
  const SmallProduct p = given;
  const int64_t lastRoom = p.columns - left - (kVectors - 1) * kLanes;
  for (int64_t top = 0; top < p.rows; top += kRows) {
    const float* a[kRows];
    Floats sums[kRows][kVectors];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      a[row] = p.a + std::min(top + row, p.rows - 1) * p.aRowStep;
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) sums[row][i] = hn::Zero(df);
    }
    const float* b = p.b + left;
#pragma GCC unroll 2
    for (int64_t term = 0, inA = 0; term < p.terms; ++term, inA += p.aTermStep, b += p.bStep) {
      Floats factors[kVectors];
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        const Floats own = splat(a[row][inA]);
#pragma GCC unroll 8
        for (int i = 0; i < kVectors; ++i) {
          if (row == 0) factors[i] = hn::LoadU(df, b + i * kLanes);
          sums[row][i] = hn::MulAdd(own, factors[i], sums[row][i]);
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      if (top + row >= p.rows) break;
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        float* to = p.out + (top + row) * p.outStep + left + i * kLanes;
        const int64_t room = i + 1 < kVectors ? kLanes : lastRoom;
        const Floats sum = p.addsToOut ? sums[row][i] + loadWithin(to, room) : sums[row][i];
        storeWithin(sum, reinterpret_cast<Word*>(to), room);
      }
    }
  }
}

[[maybe_unused]] static void multiply(const SmallProduct& p) {
  // A tile, a row of b and an element of a nearly fill the registers.
  int64_t left = 0;
  const auto vectorsLeft = [&] { return ceilDiv(p.columns - left, kLanes); };
  if (p.rows == 1) {
    for (; vectorsLeft() >= 8; left += 8 * kLanes) multiplyColumns<1, 8>(p, left);
    for (; vectorsLeft() >= 4; left += 4 * kLanes) multiplyColumns<1, 4>(p, left);
  }
  for (; vectorsLeft() == 3 || vectorsLeft() > 4; left += 3 * kLanes) {
    multiplyColumns<kRegisters == 32 ? 8 : 4, 3>(p, left);
  }
  for (; vectorsLeft() >= 2; left += 2 * kLanes) {
    multiplyColumns<kRegisters == 32 ? 8 : 6, 2>(p, left);
  }
  if (left < p.columns) multiplyColumns<8, 1>(p, left);
}

/// to(column)[row] = from(row)[column].
template <class From, class To>
HWY_INLINE void transposeRows(int64_t rows, int64_t columns, const From& from, const To& to) {
  int64_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d4;
  for (; row + 4 <= rows; row += 4) {
    const std::array<const float*, 4> in{from(row), from(row + 1), from(row + 2), from(row + 3)};
    int64_t column = 0;
    for (; column + 4 <= columns; column += 4) {
      const auto four = [&](size_t i) HWY_ATTR { return hn::LoadU(d4, in[i] + column); };
      const auto lowEven = hn::InterleaveLower(d4, four(0), four(2));
      const auto lowOdd = hn::InterleaveLower(d4, four(1), four(3));
      const auto highEven = hn::InterleaveUpper(d4, four(0), four(2));
      const auto highOdd = hn::InterleaveUpper(d4, four(1), four(3));
      hn::StoreU(hn::InterleaveLower(d4, lowEven, lowOdd), d4, to(column) + row);
      hn::StoreU(hn::InterleaveUpper(d4, lowEven, lowOdd), d4, to(column + 1) + row);
      hn::StoreU(hn::InterleaveLower(d4, highEven, highOdd), d4, to(column + 2) + row);
      hn::StoreU(hn::InterleaveUpper(d4, highEven, highOdd), d4, to(column + 3) + row);
    }
    for (; column < columns; ++column) {
      for (int64_t i = 0; i < 4; ++i) to(column)[row + i] = in[i][column];
    }
  }
#endif
  for (; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) to(column)[row] = from(row)[column];
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

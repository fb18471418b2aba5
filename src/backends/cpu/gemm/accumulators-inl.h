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
#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// A load whose vector is used several times. g++ would load it again for each.
HWY_INLINE Floats loadOnce(const float* from) {
  Floats loaded = hn::LoadU(df, from);
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(loaded.raw));
#endif
  return loaded;
}

/// Calls `visit(sum, row, lane)`. The sums stay in registers only if every such loop is unrolled.
template <int kRows, int kVectors, class Visit>
HWY_INLINE void forEachSum(Floats (&sums)[kRows][kVectors], const Visit& visit) {
#pragma GCC unroll 12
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

/// All of an epilogue but its program. `at(values, lane)` loads a vector of what each channel has,
/// and `residualAt(row, lane)` one of the residual.
template <int kRows, int kVectors, class At, class ResidualAt>
HWY_INLINE void finishSums(Floats (&sums)[kRows][kVectors], const TileEpilogue& epilogue,
                           const At& at, const ResidualAt& residualAt) {
  if (epilogue.hasScales) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane) HWY_ATTR {
      sum = hn::MulAdd(sum, at(epilogue.scales, lane), at(epilogue.bias, lane));
    });
  } else if (epilogue.hasBias) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane)
                         HWY_ATTR { sum = hn::Add(sum, at(epilogue.bias, lane)); });
  }
  if (epilogue.hasResidual) {
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane)
                         HWY_ATTR { sum = hn::Add(sum, residualAt(row, lane)); });
  }
  if (epilogue.hasSlopes) {
    forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t lane) HWY_ATTR {
      sum = hn::IfThenElse(hn::Lt(sum, hn::Zero(df)), hn::Mul(sum, at(epilogue.slopes, lane)), sum);
    });
  }
  if (!epilogue.clamps) return;
  forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t /*lane*/)
                       HWY_ATTR { sum = atLeast(sum, splat(epilogue.low)); });
  if (epilogue.high == ir::Epilogue().high) return;
  forEachSum(sums, [&](Floats& sum, int /*row*/, int64_t /*lane*/)
                       HWY_ATTR { sum = atMost(sum, splat(epilogue.high)); });
}

/// The same on one vector, which is at this element of the result.
template <class At>
HWY_INLINE Floats finished(Floats sum, const TileEpilogue& epilogue, const At& at,
                           int64_t element) {
  Floats sums[1][1] = {{sum}};
  finishSums(sums, epilogue, at, [&](int /*row*/, int64_t /*lane*/) HWY_ATTR {
    return hn::LoadU(df, epilogue.residual + element);
  });
  return sums[0][0];
}

/// For `finishSums`, where the first lane is in this column and the others follow.
HWY_INLINE auto fromColumn(int64_t column) {
  return [=](const float* values, int64_t lane)
             HWY_ATTR { return hn::LoadU(df, values + column + lane); };
}

/// Stores fewer lanes than the vector has, straight from its register.
template <class D, class V>
HWY_INLINE void storeFirst([[maybe_unused]] D d, [[maybe_unused]] V v, [[maybe_unused]] float* to,
                           [[maybe_unused]] int64_t count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kHasMasks) {
    hn::BlendedStore(v, hn::FirstN(d, count), d, to);
  } else if constexpr (constexpr int64_t kHalf = hn::MaxLanes(D()) / 2; kHalf > 0) {
    const hn::Half<D> half;
    auto rest = hn::LowerHalf(half, v);
    if ((count & kHalf) != 0) {
      hn::StoreU(rest, half, to);
      rest = hn::UpperHalf(half, v);
      to += kHalf;
    }
    storeFirst(half, rest, to, count);
  }
#endif
}

/// The leading rows and columns of a tile are stored, the first of these at `column` of their rows.
/// Only the last vector may reach past the columns.
struct SumsTarget {
  float* out;
  int rows;
  int64_t column;
  int64_t columns;
  const TileEpilogue& epilogue;
  bool addsToOut = false;
};

/// `rowAt(row)` is the element of the result at which a row starts.
template <int kRows, int kVectors, class RowAt>
HWY_INLINE void storeSums(Floats (&sums)[kRows][kVectors], const RowAt& rowAt, SumsTarget target) {
  constexpr int64_t kLast = (kVectors - 1) * kLanes;
  const int64_t room = target.columns - kLast;
  float* const out = target.out + target.column;
  if (target.addsToOut) {
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
      const float* from = out + rowAt(row) + lane;
      sum = hn::Add(sum, lane < kLast ? hn::LoadU(df, from) : loadWithin(from, room));
    });
  }
  finishSums(sums, target.epilogue, fromColumn(target.column), [&](int row, int64_t lane) HWY_ATTR {
    const int64_t element = rowAt(std::min(row, target.rows - 1)) + target.column + lane;
    return hn::LoadU(df, target.epilogue.residual + element);
  });
  const auto storeAll = [&](const auto& storeLast) HWY_ATTR {
    float* to = nullptr;
    forEachSum(sums, [&](Floats& sum, int row, int64_t lane) HWY_ATTR {
      if (HWY_UNLIKELY(row >= target.rows)) return;
      if (lane == 0) to = out + rowAt(row);
      lane < kLast ? hn::StoreU(sum, df, to + lane) : storeLast(sum, to + lane);
    });
  };
  if (HWY_LIKELY(room >= kLanes)) {
    storeAll([](Floats sum, float* to) HWY_ATTR { hn::StoreU(sum, df, to); });
  } else {
    storeAll([&](Floats sum, float* to) HWY_ATTR { storeFirst(df, sum, to, room); });
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

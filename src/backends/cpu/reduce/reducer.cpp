// Each kind of reduction, compiled once for each SIMD target.
#include "backends/cpu/reduce/reducer.h"

#include <bit>
#include <cmath>
#include <limits>

#include "backends/cpu/reduce/totals.h"
#include "backends/cpu/reduce/wide_reducer.h"
#include "base/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/reduce/reducer.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/reduce/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

template <class Lane>
struct Sum {
  using T = Lane;
  using Partial = std::conditional_t<std::same_as<T, float>, double, int64_t>;
  static constexpr T identity = 0;
  static HWY_INLINE Vec<T> lanes(Vec<T> a, Vec<T> b) { return a + b; }
  static HWY_INLINE Partial partials(Partial a, Partial b) { return a + b; }
};

struct IntProduct {
  using T = int32_t;
  using Partial = RunningTotal<T>;
  static constexpr T identity = 1;
  static HWY_INLINE Vec<T> lanes(Vec<T> a, Vec<T> b) { return a * b; }
  static HWY_INLINE Partial partials(Partial a, Partial b) { return a * b; }
};

template <class Lane, bool kLargest>
struct Extreme {
  using T = Lane;
  using Partial = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T identity = Limits::has_infinity
                                    ? (kLargest ? -Limits::infinity() : Limits::infinity())
                                    : (kLargest ? Limits::min() : Limits::max());
  static HWY_INLINE Vec<T> lanes(Vec<T> a, Vec<T> b) {
    return kLargest ? larger(a, b) : smaller(a, b);
  }
  static HWY_INLINE T partials(T a, T b) { return (kLargest ? a > b : a < b) || a != a ? a : b; }
};

template <class R>
HWY_INLINE typename R::Partial ofColumn(const Word* top, int64_t rows, int64_t stride) {
  typename R::Partial total = R::kEmpty;
  for (int64_t row = 0; row < rows; ++row)
    total = R::partials(total, R::ofElement(top[row * stride], 0));
  return total;
}

/// A fold that is in partial results throughout.
template <class R>
void foldByColumns(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
  for (int64_t slab = 0; slab < slabs; ++slab, in += rows * columns) {
    for (int64_t i = 0; i < columns; ++i) *out++ = R::narrow(ofColumn<R>(in + i, rows, columns));
  }
}

/// A reduction to values.
template <class Op>
struct Values : Op {
  using T = typename Op::T;
  using Partial = typename Op::Partial;
  static constexpr auto kEmpty = static_cast<Partial>(Op::identity);

  static void fold(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
    if (columns == 1) return foldRows<Op>(in, slabs, rows, out);
    forColumns(in, slabs, rows, columns, out,
               [&](const Word* top) HWY_ATTR { return foldVectors<Op>(top, rows, columns); });
  }

  static void combine(Word* words, const Word* in, int64_t columns) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns; i += kLanes)
      store(Op::lanes(load<T>(words + i), load<T>(in + i)), words + i);
  }

  /// One column's partial result, from what `fold` made of it.
  static HWY_INLINE Partial widen(Word folded, const Word* /*top*/, int64_t /*stride*/,
                                  int64_t firstRow) {
    return ofElement(folded, firstRow);
  }
  static HWY_INLINE Partial ofElement(Word element, int64_t /*row*/) {
    return static_cast<Partial>(std::bit_cast<T>(element));
  }
  static HWY_INLINE Word narrow(Partial partial) {
    return std::bit_cast<Word>(static_cast<T>(partial));
  }
};

/// A sum of int32 that is exact, or an error. A block whose elements are too small to overflow is
/// summed in words.
struct IntSum {
  using InWords = Values<Sum<int32_t>>;
  using Partial = uint64_t;
  static constexpr Partial kEmpty = 0;
  static constexpr std::nullptr_t combine = nullptr;

  static HWY_INLINE Partial partials(Partial a, Partial b) { return a + b; }
  static HWY_INLINE Partial ofElement(Word element, int64_t /*row*/) { return int64_t{element}; }
  static HWY_INLINE Word narrow(Partial total) {
    if (!std::in_range<Word>(static_cast<int64_t>(total))) {
      fail("sum", "the total {} doesn't fit in int32; cast to int64 first",
           static_cast<int64_t>(total));
    }
    return static_cast<Word>(total);
  }

  static bool fitsInWords(const Word* in, int64_t count, int64_t rows) {
    Word magnitudes = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) magnitudes |= in[i] ^ (in[i] >> 31);
    return (int64_t{magnitudes} + 1) * rows <= std::numeric_limits<Word>::max();
  }

  static void fold(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
    if (fitsInWords(in, slabs * rows * columns, rows))
      return InWords::fold(in, slabs, rows, columns, out);
    foldByColumns<IntSum>(in, slabs, rows, columns, out);
  }
};

/// A product of floats, which has no use for vector lanes.
struct FloatProduct : ScaledProduct {
  static constexpr std::nullptr_t combine = nullptr;

  static HWY_INLINE Partial ofElement(Word element, int64_t /*row*/) {
    return {std::bit_cast<float>(element), 0};
  }
  static HWY_INLINE Word narrow(Partial partial) {
    return std::bit_cast<Word>(static_cast<float>(valueOf(partial)));
  }

  static void fold(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
    foldByColumns<FloatProduct>(in, slabs, rows, columns, out);
  }
};

/// A reduction to the index of the first extreme value that is not NaN, or to 0 if all are.
template <class T, bool kLargest>
struct Indices {
  /// The high half orders the values, and the low half puts earlier rows first.
  using Partial = int64_t;
  static constexpr Partial kEmpty = std::numeric_limits<int64_t>::min();
  static constexpr std::nullptr_t combine = nullptr;
  static constexpr int32_t kNoRow = std::numeric_limits<int32_t>::max();

  static HWY_INLINE auto beats(Vec<T> a, Vec<T> b) {
    return kLargest ? hn::Gt(a, b) : hn::Lt(a, b);
  }

  struct Best : Extreme<T, kLargest> {
    static HWY_INLINE Vec<T> lanes(Vec<T> a, Vec<T> b) {
      return hn::IfThenElse(hn::Or(beats(b, a), hn::Not(hn::Eq(a, a))), b, a);
    }
  };

  /// Finds each row's best value, and then, with no branch to mispredict, where it first stands.
  static void foldEachRow(const Word* in, int64_t rows, int64_t length, Word* out) {
    foldRows<Best>(in, rows, length, out);
    for (int64_t first = 0; first < rows; first += kLanes) {
      Ints parts[kLanes];
      for (int64_t i = 0; i < kLanes; ++i) {
        parts[i] = splat(kNoRow);
        if (first + i >= rows) continue;
        const Vec<T> best = splat(std::bit_cast<T>(out[first + i]));
        for (auto at = static_cast<int32_t>((length - 1) / kLanes * kLanes); at >= 0;
             at -= kLanes) {
          const auto hit = hn::Eq(load<T>(in + (first + i) * length + at), best);
          parts[i] = hn::IfThenElse(hn::RebindMask(di, hit), hn::Iota(di, 0) + splat(at), parts[i]);
        }
      }
      const Ints found = foldAcross<Extreme<int32_t, false>>(parts);
      storeWithin(hn::IfThenElseZero(hn::Lt(found, splat(static_cast<int32_t>(length))), found),
                  out + first, rows - first);
    }
  }

  static void fold(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
    if (columns == 1) return foldEachRow(in, slabs, rows, out);
    forColumns(in, slabs, rows, columns, out, [&](const Word* top) HWY_ATTR {
      Vec<T> best = load<T>(top);
      Ints bestRow = splat(0);
      for (int32_t row = 1; row < rows; ++row) {
        const Vec<T> v = load<T>(top + row * columns);
        const auto better = hn::Or(beats(v, best), hn::AndNot(hn::Eq(best, best), hn::Eq(v, v)));
        best = hn::IfThenElse(better, v, best);
        bestRow = hn::IfThenElse(hn::RebindMask(di, better), splat(row), bestRow);
      }
      return bestRow;
    });
  }

  static HWY_INLINE Partial widen(Word folded, const Word* top, int64_t stride, int64_t firstRow) {
    return ofElement(top[folded * stride], firstRow + folded);
  }
  static HWY_INLINE Partial ofElement(Word element, int64_t row) {
    Word order = element;
    bool skipped = false;
    if constexpr (std::same_as<T, float>) {
      const Word magnitude = element & kNoRow;
      order = element < 0 ? -magnitude : magnitude;
      skipped = magnitude > std::bit_cast<Word>(std::numeric_limits<float>::infinity());
    }
    return skipped ? kEmpty : (int64_t{kLargest ? order : ~order} << 32) + (0xFFFFFFFF - row);
  }
  static HWY_INLINE Partial partials(Partial a, Partial b) { return std::max(a, b); }
  static HWY_INLINE Word narrow(Partial partial) {
    return partial == kEmpty ? 0 : ~static_cast<Word>(partial);
  }
};

/// The loops over partial results, which are plain enough for the compiler to vectorise.
template <class R>
struct Loops {
  using Partial = typename R::Partial;

  static void reset(void* partials, int64_t count) {
    for (int64_t i = 0; i < count; ++i) static_cast<Partial*>(partials)[i] = R::kEmpty;
  }

  static void accumulate(void* partials, const Word* in, int64_t rows, int64_t columns,
                         int64_t firstRow) {
    auto* HWY_RESTRICT sums = static_cast<Partial*>(partials);
    if (rows == 1) {
      for (int64_t i = 0; i < columns; ++i)
        sums[i] = R::partials(sums[i], R::ofElement(in[i], firstRow));
      return;
    }
    // By value: a reference would keep `columns` in memory, and the loop above from being
    // vectorised.
    const auto addFolded = [=]<class Folding>(Folding) HWY_ATTR {
      std::array<Word, kBlock / 2> folded;
      Folding::fold(in, 1, rows, columns, folded.data());
      for (int64_t i = 0; i < columns; ++i)
        sums[i] = R::partials(sums[i], Folding::widen(folded[i], in + i, columns, firstRow));
    };
    if constexpr (requires { R::widen; }) {
      addFolded(R());
    } else {
      if constexpr (std::same_as<R, IntSum>) {
        if (IntSum::fitsInWords(in, rows * columns, rows)) return addFolded(IntSum::InWords());
      }
      for (int64_t i = 0; i < columns; ++i)
        sums[i] = R::partials(sums[i], ofColumn<R>(in + i, rows, columns));
    }
  }

  static void merge(void* partials, const void* in, int64_t rows, int64_t columns, int64_t stride) {
    auto* HWY_RESTRICT sums = static_cast<Partial*>(partials);
    for (int64_t row = 0; row < rows; ++row) {
      const Partial* next = static_cast<const Partial*>(in) + row * stride;
      for (int64_t i = 0; i < columns; ++i) sums[i] = R::partials(sums[i], next[i]);
    }
  }

  static void finish(const void* partials, int64_t count, Word* out) {
    for (int64_t i = 0; i < count; ++i)
      out[i] = R::narrow(static_cast<const Partial*>(partials)[i]);
  }

  static constexpr Reducer kReducer{sizeof(Partial), R::fold, R::combine, reset,
                                    accumulate,      merge,   finish};
};

template <class T>
const Reducer* reducerOn(Reduction::Kind kind) {
  switch (kind) {
    case Reduction::Kind::sum:
      return &Loops<std::conditional_t<std::same_as<T, float>, Values<Sum<T>>, IntSum>>::kReducer;
    case Reduction::Kind::prod:
      return &Loops<
          std::conditional_t<std::same_as<T, float>, FloatProduct, Values<IntProduct>>>::kReducer;
    case Reduction::Kind::min: return &Loops<Values<Extreme<T, false>>>::kReducer;
    case Reduction::Kind::max: return &Loops<Values<Extreme<T, true>>>::kReducer;
    case Reduction::Kind::argMin: return &Loops<Indices<T, false>>::kReducer;
    default: return &Loops<Indices<T, true>>::kReducer;
  }
}

}  // namespace

const Reducer* reducerFor(Reduction::Kind kind, DType dtype) {
  return dtype == DType::float32 ? reducerOn<float>(kind) : reducerOn<int32_t>(kind);
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(reducerFor);

Reducer findReducer(Reduction::Kind kind, DType dtype) {
  if (isWide(dtype)) return findWideReducer(kind, dtype);
  return *HWY_DYNAMIC_DISPATCH(reducerFor)(kind, dtype);
}

}  // namespace weft::cpu
#endif

// The reductions of int64 and float64, as plain loops. Each kind has a `Partial` result that starts
// as `kEmpty`, one `ofElement`, a way to join two `partials`, and the `valueOf` one.
#include "backends/cpu/reduce/wide_reducer.h"

#include <limits>

#include "backends/cpu/reduce/totals.h"
#include "base/fail.h"

namespace weft::cpu {
namespace {

/// It keeps what each addition rounds away, so its error doesn't grow with the length.
struct CompensatedSum {
  struct Partial {
    double sum;
    double lost;
  };
  static constexpr Partial kEmpty{0, 0};

  static Partial ofElement(double x, int64_t /*row*/) { return {x, -0.0}; }
  static Partial partials(Partial a, Partial b) {
    const double sum = a.sum + b.sum;
    const double taken = sum - a.sum;
    return {sum, a.lost + b.lost + ((a.sum - (sum - taken)) + (b.sum - taken))};
  }
  static double valueOf(Partial total) {
    return std::isfinite(total.lost) ? total.sum + total.lost : total.sum;
  }
};

/// In 128 bits, so that only the total has to fit.
struct CheckedSum {
  struct Partial {
    uint64_t low;
    int64_t high;
  };
  static constexpr Partial kEmpty{0, 0};

  static Partial ofElement(int64_t x, int64_t /*row*/) {
    return {static_cast<uint64_t>(x), x >> 63};
  }
  static Partial partials(Partial a, Partial b) {
    const uint64_t low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }
  static int64_t valueOf(Partial total) {
    const auto value = static_cast<int64_t>(total.low);
    if (total.high != value >> 63) {
      fail("sum", "the total doesn't fit in int64; cast to float64 first");
    }
    return value;
  }
};

struct Float64Product : ScaledProduct {
  static Partial ofElement(double x, int64_t /*row*/) { return partials(kEmpty, {x, 0}); }
};

struct Int64Product {
  using Partial = uint64_t;
  static constexpr Partial kEmpty = 1;

  static Partial ofElement(int64_t x, int64_t /*row*/) { return static_cast<Partial>(x); }
  static Partial partials(Partial a, Partial b) { return a * b; }
  static int64_t valueOf(Partial product) { return static_cast<int64_t>(product); }
};

template <class T, bool kLargest>
struct ExtremeValue {
  using Partial = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kEmpty = Limits::has_infinity
                                  ? (kLargest ? -Limits::infinity() : Limits::infinity())
                                  : (kLargest ? Limits::min() : Limits::max());

  static T ofElement(T x, int64_t /*row*/) { return x; }
  static T partials(T a, T b) { return (kLargest ? b > a : b < a) || b != b ? b : a; }
  static T valueOf(T extreme) { return extreme; }
};

/// Of the first extreme value that is not NaN, or 0 if all are.
template <class T, bool kLargest>
struct ExtremeIndex {
  struct Partial {
    T value;
    int64_t row;
  };
  static constexpr Partial kEmpty{ExtremeValue<T, kLargest>::kEmpty, INT64_MAX};

  static Partial ofElement(T x, int64_t row) { return {x, row}; }
  static Partial partials(Partial a, Partial b) {
    const bool isBetter = kLargest ? b.value > a.value : b.value < a.value;
    return isBetter || (b.value == a.value && b.row < a.row) ? b : a;
  }
  static int32_t valueOf(Partial best) {
    return best.row == kEmpty.row ? 0 : static_cast<int32_t>(best.row);
  }
};

template <class T, class R>
struct WideFolds {
  using Partial = typename R::Partial;
  using Result = decltype(R::valueOf(R::kEmpty));

  /// In two chains, so that one's step doesn't wait for the other's.
  static Partial ofColumn(const T* top, int64_t rows, int64_t stride, int64_t firstRow) {
    const auto at = [&](int64_t row) { return R::ofElement(top[row * stride], firstRow + row); };
    Partial even = R::kEmpty;
    Partial odd = R::kEmpty;
    for (int64_t row = 0; row + 1 < rows; row += 2) {
      even = R::partials(even, at(row));
      odd = R::partials(odd, at(row + 1));
    }
    return R::partials(rows % 2 == 0 ? even : R::partials(even, at(rows - 1)), odd);
  }

  static void fold(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out) {
    const auto* slab = reinterpret_cast<const T*>(in);
    auto* result = reinterpret_cast<Result*>(out);
    for (; slabs > 0; --slabs, slab += rows * columns) {
      for (int64_t i = 0; i < columns; ++i)
        *result++ = R::valueOf(ofColumn(slab + i, rows, columns, 0));
    }
  }

  static void reset(void* partials, int64_t count) {
    std::fill_n(static_cast<Partial*>(partials), count, R::kEmpty);
  }

  static void accumulate(void* partials, const Word* words, int64_t rows, int64_t columns,
                         int64_t firstRow) {
    const auto* in = reinterpret_cast<const T*>(words);
    auto* totals = static_cast<Partial*>(partials);
    if (rows > columns) {
      for (int64_t i = 0; i < columns; ++i)
        totals[i] = R::partials(totals[i], ofColumn(in + i, rows, columns, firstRow));
      return;
    }
    for (int64_t row = 0; row < rows; ++row, in += columns) {
      for (int64_t i = 0; i < columns; ++i)
        totals[i] = R::partials(totals[i], R::ofElement(in[i], firstRow + row));
    }
  }

  static void merge(void* partials, const void* in, int64_t rows, int64_t columns, int64_t stride) {
    auto* totals = static_cast<Partial*>(partials);
    for (int64_t row = 0; row < rows; ++row) {
      const Partial* next = static_cast<const Partial*>(in) + row * stride;
      for (int64_t i = 0; i < columns; ++i) totals[i] = R::partials(totals[i], next[i]);
    }
  }

  static void finish(const void* partials, int64_t count, Word* out) {
    const auto* totals = static_cast<const Partial*>(partials);
    std::transform(totals, totals + count, reinterpret_cast<Result*>(out), R::valueOf);
  }

  static constexpr Reducer kReducer{
      sizeof(Partial), fold,  nullptr, reset,
      accumulate,      merge, finish,  sizeof(Result) > sizeof(Word) ? 2 : 1};
};

template <class T, class Sum, class Product>
Reducer wideReducerOn(Reduction::Kind kind) {
  switch (kind) {
    case Reduction::Kind::sum: return WideFolds<T, Sum>::kReducer;
    case Reduction::Kind::prod: return WideFolds<T, Product>::kReducer;
    case Reduction::Kind::min: return WideFolds<T, ExtremeValue<T, false>>::kReducer;
    case Reduction::Kind::max: return WideFolds<T, ExtremeValue<T, true>>::kReducer;
    case Reduction::Kind::argMin: return WideFolds<T, ExtremeIndex<T, false>>::kReducer;
    default: return WideFolds<T, ExtremeIndex<T, true>>::kReducer;
  }
}

}  // namespace

Reducer findWideReducer(Reduction::Kind kind, DType dtype) {
  return dtype == DType::int64 ? wideReducerOn<int64_t, CheckedSum, Int64Product>(kind)
                               : wideReducerOn<double, CompensatedSum, Float64Product>(kind);
}

}  // namespace weft::cpu

#include "backends/cpu/quantized/coded_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/quantized/coded_loops.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kRun = 2 * kLanes;

/// Stands for the type of packed codes.
struct Nibble {};

template <class T>
constexpr bool kIsScaled = sizeof(T) == 1;

/// One vector of codes, less their zero.
template <class T>
HWY_INLINE Floats centered(const uint8_t* row, int64_t column, Floats zero) {
  const T* const from = reinterpret_cast<const T*>(row) + column;
  if constexpr (kIsScaled<T>) {
    return hn::ConvertTo(df, loadNarrow(from)) - zero;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64)
  } else if constexpr (std::same_as<T, Float16>) {
    // Here it is one exact instruction.
    const hn::Rebind<uint16_t, Tag<float>> bits;
    const auto halves = hn::LoadU(bits, reinterpret_cast<const uint16_t*>(from));
    return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, Tag<float>>(), halves));
#endif
  } else {
    return hn::BitCast(df, loadNarrow(from));
  }
}

/// The two halves of a run, or if it is packed its even and its odd codes.
template <class T>
HWY_INLINE void loadRun(const uint8_t* row, int64_t column, Floats zero, Floats& first,
                        Floats& second) {
  if constexpr (std::same_as<T, Nibble>) {
    const Ints bytes = loadNarrow(row + (column >> 1));
    first = hn::ConvertTo(df, hn::And(bytes, splat(15))) - zero;
    second = hn::ConvertTo(df, hn::ShiftRight<4>(bytes)) - zero;
  } else {
    first = centered<T>(row, column, zero);
    second = centered<T>(row, column + kLanes, zero);
  }
}

/// Starts to fetch a byte, which may be outside the array.
HWY_INLINE void fetchCodes(const uint8_t* codes, int64_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(codes) + ahead));
}

/// A vector of the zeros or scales of a row, from the block of its first column on.
HWY_INLINE Floats alongRow(const CodedWeights& weights, const float* numbers, int64_t column) {
  return weights.blocksPerRow > 1 ? hn::LoadU(df, numbers + column) : splat(*numbers);
}

HWY_INLINE Floats zerosAlongRow(const CodedWeights& weights, int64_t block, int64_t column) {
  return weights.zeros != nullptr ? alongRow(weights, weights.zeros + block, column)
                                  : splat(weights.commonZero);
}

template <class T>
void widenAs(const CodedWeights& given, int64_t row, ir::IndexRange columns, float* out) {
  const CodedWeights weights = given;
  const uint8_t* const codes = weights.codes + row * weights.rowBytes;
  if constexpr (!std::same_as<T, Nibble>) {
    if (!kIsScaled<T> || weights.blockColumns == 1) {
      const int64_t block = kIsScaled<T> ? weights.blockOf(row, 0) : 0;
      for (int64_t i = columns.begin; i < columns.end; i += kLanes, out += kLanes) {
        Floats y = centered<T>(codes, i, zerosAlongRow(weights, block, i));
        if constexpr (kIsScaled<T>) y = y * alongRow(weights, weights.scales + block, i);
        hn::StoreU(y, df, out);
      }
      return;
    }
  }
  if constexpr (kIsScaled<T>) {
    int64_t block = weights.blockOf(row, columns.begin);
    int64_t end = roundUp(columns.begin + 1, weights.blockColumns);
    for (int64_t i = columns.begin; i < columns.end;
         i = end, end += weights.blockColumns, ++block) {
      const Floats zero = splat(weights.zeroOf(block));
      const Floats scale = splat(weights.scales[block]);
      for (const int64_t last = std::min(end, columns.end); i < last; i += kRun) {
        Floats first;
        Floats second;
        loadRun<T>(codes, i, zero, first, second);
        float* const to = out + (i - columns.begin);
        if constexpr (std::same_as<T, Nibble>) {
          hn::StoreInterleaved2(first * scale, second * scale, df, to);
        } else {
          hn::StoreU(first * scale, df, to);
          hn::StoreU(second * scale, df, to + kLanes);
        }
      }
    }
  }
}

/// Calls `visit(row, column)`, unrolled so that what it indexes stays in registers.
template <int kRows, int kColumns, class Visit>
HWY_INLINE void forEachPlace(const Visit& visit) {
#pragma GCC unroll 4
  for (int column = 0; column < kColumns; ++column) {
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) visit(row, column);
  }
}

/// Adds the terms of a few rows of the weights, all in one block, to some vectors of the totals.
template <class T, int kRows, int kVectors>
HWY_INLINE void addTerms(const CodedWeights& weights, const float* x, ir::IndexRange terms,
                         int64_t block, int64_t column, float* totals) {
  Floats sums[kRows][kVectors];
  Floats zeros[kVectors];
  forEachPlace<kRows, kVectors>([&](int row, int i) HWY_ATTR {
    sums[row][i] = hn::Zero(df);
    if (row == 0) zeros[i] = zerosAlongRow(weights, block, column + i * kLanes);
  });
  const uint8_t* codes = weights.codes + terms.begin * weights.rowBytes + column * sizeof(T);
  for (int64_t term = terms.begin; term < terms.end; ++term, codes += weights.rowBytes) {
    fetchCodes(codes, terms.size() * weights.rowBytes);
    Floats weight;
    forEachPlace<kRows, kVectors>([&](int row, int i) HWY_ATTR {
      if (row == 0) weight = centered<T>(codes, i * kLanes, zeros[i]);
      sums[row][i] = hn::MulAdd(splat(x[row * weights.rows + term]), weight, sums[row][i]);
    });
  }
  forEachPlace<kRows, kVectors>([&](int row, int i) HWY_ATTR {
    float* const total = totals + row * kStripColumns + i * kLanes;
    const Floats scale =
        kIsScaled<T> ? alongRow(weights, weights.scales + block, column + i * kLanes) : splat(1.F);
    hn::StoreU(hn::MulAdd(sums[row][i], scale, hn::LoadU(df, total)), df, total);
  });
}

template <class T, int kRows>
void multiplyAs(const CodedWeights& given, const FewRowsProduct& product) {
  constexpr int64_t kTermsAtOnce = 16;
  constexpr int kVectors = kRows <= 2 ? 4 : 2;
  const CodedWeights weights = given;
  const int64_t left = product.columns.begin;
  const int64_t width = product.columns.size();
  std::array<float, kRows * kStripColumns> totals{};
  for (ir::IndexRange terms; terms.end < weights.rows;) {
    terms = {terms.end, std::min({terms.end + kTermsAtOnce, weights.rows,
                                  roundUp(terms.end + 1, weights.blockRows)})};
    const int64_t block = weights.blockOf(terms.begin, 0);
    int64_t i = 0;
    for (; i + kVectors * kLanes <= width; i += kVectors * kLanes) {
      addTerms<T, kRows, kVectors>(weights, product.x, terms, block, left + i, &totals[i]);
    }
    for (; i < width; i += kLanes) {
      addTerms<T, kRows, 1>(weights, product.x, terms, block, left + i, &totals[i]);
    }
  }
  for (int row = 0; row < kRows; ++row) {
    std::copy_n(&totals[row * kStripColumns], width, product.out + row * weights.columns + left);
  }
}

template <class T, int kRows>
void multiplyTransposedAs(const CodedWeights& given, const FewRowsProduct& product) {
  constexpr int kColumns = kRows == 1 ? 4 : 2;
  // A longer sum in one lane would lose accuracy.
  constexpr int64_t kMostTerms = 256 * kLanes;
  const CodedWeights weights = given;
  const int64_t depth = weights.columns;
  const int64_t whole = depth - depth % kRun;
  const float* const x = product.x;
  for (int64_t left = product.columns.begin; left < product.columns.end; left += kColumns) {
    // Past the end, the last is summed again.
    const auto lineOf = [&](int i) { return std::min(left + i, product.columns.end - 1); };
    const uint8_t* codes[kColumns];
    int64_t blocks[kColumns];
    Floats totals[kRows][kColumns];
    forEachPlace<kRows, kColumns>([&](int row, int i) HWY_ATTR {
      totals[row][i] = hn::Zero(df);
      if (row > 0) return;
      codes[i] = weights.codes + lineOf(i) * weights.rowBytes;
      blocks[i] =
          weights.blockRows == 1 ? lineOf(i) * weights.blocksPerRow : weights.blockOf(lineOf(i), 0);
    });
    int64_t block = 0;
    int64_t blockEnd = weights.blockColumns;
    for (int64_t term = 0; term < whole;) {
      Floats sums[kRows][kColumns];
      Floats zeros[kColumns];
      forEachPlace<kRows, kColumns>([&](int row, int i) HWY_ATTR {
        sums[row][i] = hn::Zero(df);
        if (row == 0) zeros[i] = splat(weights.zeroOf(blocks[i] + block));
      });
      for (const int64_t end = std::min({blockEnd, whole, term + kMostTerms}); term < end;
           term += kRun) {
        // The next lines follow these in memory.
        const int64_t done = std::same_as<T, Nibble> ? term >> 1 : term * int64_t{sizeof(T)};
        for (size_t i = 0; i < kColumns * kRun * sizeof(T);
             i += std::same_as<T, Nibble> ? 128 : 64) {
          fetchCodes(codes[0], (weights.rowBytes + done) * kColumns + i);
        }
        Floats first;
        Floats second;
        forEachPlace<kRows, kColumns>([&](int row, int i) HWY_ATTR {
          if (row == 0) loadRun<T>(codes[i], term, zeros[i], first, second);
          const float* const factors = x + row * depth + term;
          sums[row][i] = hn::MulAdd(hn::LoadU(df, factors), first, sums[row][i]);
          sums[row][i] = hn::MulAdd(hn::LoadU(df, factors + kLanes), second, sums[row][i]);
        });
      }
      forEachPlace<kRows, kColumns>([&](int row, int i) HWY_ATTR {
        const float scale = kIsScaled<T> ? weights.scales[blocks[i] + block] : 1;
        totals[row][i] = hn::MulAdd(sums[row][i], splat(scale), totals[row][i]);
      });
      if (term < blockEnd) continue;
      ++block;
      blockEnd += weights.blockColumns;
    }
    forEachPlace<kRows, kColumns>([&](int row, int i) HWY_ATTR {
      product.out[row * weights.rows + lineOf(i)] = hn::GetLane(hn::SumOfLanes(df, totals[row][i]));
    });
  }
  for (int64_t line = product.columns.begin; whole < depth && line < product.columns.end; ++line) {
    std::array<float, kRun + kWideningSlack> last;
    widenAs<T>(given, line, {whole, depth}, last.data());
    for (int row = 0; row < kRows; ++row) {
      float sum = 0;
      for (int64_t i = whole; i < depth; ++i) sum += x[row * depth + i] * last[i - whole];
      product.out[row * weights.rows + line] += sum;
    }
  }
}

/// Calls `f` with a value of the type of the codes.
template <class F>
void withCodeType(ir::Coding coding, const F& f) {
  switch (coding) {
    case ir::Coding::nibbles: return f(Nibble{});
    case ir::Coding::uint8: return f(uint8_t{});
    case ir::Coding::int8: return f(int8_t{});
    case ir::Coding::float16: return f(Float16{});
    case ir::Coding::bfloat16: return f(BFloat16{});
  }
}

void widenCodes(const CodedWeights& weights, int64_t row, ir::IndexRange columns, float* out) {
  withCodeType(weights.coding,
               [&]<class T>(T /*code*/) { widenAs<T>(weights, row, columns, out); });
}

/// Covers the rows in fours, twos and ones.
template <bool kIsTransposed, int kRows = kFewRows>
void multiplyFewRows(const CodedWeights& weights, const FewRowsProduct& given) {
  FewRowsProduct product = given;
  for (; product.rows >= kRows; product.rows -= kRows) {
    withCodeType(weights.coding, [&]<class T>(T /*code*/) {
      if constexpr (kIsTransposed) {
        multiplyTransposedAs<T, kRows>(weights, product);
      } else if constexpr (!std::same_as<T, Nibble>) {
        multiplyAs<T, kRows>(weights, product);
      }
    });
    product.x += kRows * (kIsTransposed ? weights.columns : weights.rows);
    product.out += kRows * (kIsTransposed ? weights.rows : weights.columns);
  }
  if constexpr (kRows > 1) multiplyFewRows<kIsTransposed, kRows / 2>(weights, product);
}

}  // namespace

const CodedLoops* codedLoopsOfTarget() {
  static constexpr CodedLoops kLoops{widenCodes, multiplyFewRows<false>, multiplyFewRows<true>,
                                     kRun};
  return &kLoops;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(codedLoopsOfTarget);

const CodedLoops& codedLoops() { return *HWY_DYNAMIC_DISPATCH(codedLoopsOfTarget)(); }

}  // namespace weft::cpu
#endif

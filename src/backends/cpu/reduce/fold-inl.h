// Reducing rows or columns within one block. An `Op` has a lane type T, an `identity`, and
// `lanes(a, b)`. No sum here is more than 15 additions deep, which bounds its rounding error.
#if defined(WEFT_CPU_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_FOLD_INL_H
#undef WEFT_CPU_FOLD_INL_H
#else
#define WEFT_CPU_FOLD_INL_H
#endif

#include <algorithm>

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

template <class Op>
using VecOf = Vec<typename Op::T>;

/// The longest run of vectors that is combined in four straight chains.
inline constexpr int64_t kStraightVectors = 32;

template <class Op>
HWY_INLINE VecOf<Op> foldFew(const Word* in, int64_t count, int64_t stride) {
  const auto at = [&](int64_t i) HWY_ATTR { return load<typename Op::T>(in + i * stride); };
  VecOf<Op> a = at(0);
  int64_t i = 1;
  if (count >= 4) {
    VecOf<Op> b = at(1);
    VecOf<Op> c = at(2);
    VecOf<Op> d = at(3);
    for (i = 4; i + 4 <= count; i += 4) {
      a = Op::lanes(a, at(i));
      b = Op::lanes(b, at(i + 1));
      c = Op::lanes(c, at(i + 2));
      d = Op::lanes(d, at(i + 3));
    }
    if (i < count) a = Op::lanes(a, at(i));
    if (i + 1 < count) b = Op::lanes(b, at(i + 1));
    if (i + 2 < count) c = Op::lanes(c, at(i + 2));
    return Op::lanes(Op::lanes(a, b), Op::lanes(c, d));
  }
  for (; i < count; ++i) a = Op::lanes(a, at(i));
  return a;
}

// A loop, because Emscripten 4 turns the recursive form into one that is wrong for an int32
// maximum.
template <class Op>
HWY_NOINLINE VecOf<Op> foldMany(const Word* in, int64_t count, int64_t stride) {
  VecOf<Op> parts[kBlock / kStraightVectors];
  int64_t left = 0;
  for (int64_t first = 0; first < count; first += kStraightVectors) {
    parts[left++] =
        foldFew<Op>(in + first * stride, std::min(kStraightVectors, count - first), stride);
  }
  for (; left > 1; left -= left / 2) {
    for (int64_t i = 0; i < left / 2; ++i) parts[i] = Op::lanes(parts[i], parts[left - 1 - i]);
  }
  return parts[0];
}

/// Combines one or more vectors that are `stride` words apart.
template <class Op>
HWY_INLINE VecOf<Op> foldVectors(const Word* in, int64_t count, int64_t stride) {
  return count <= kStraightVectors ? foldFew<Op>(in, count, stride)
                                   : foldMany<Op>(in, count, stride);
}

/// A vector whose lane i combines all the lanes of `parts[i]`.
template <class Op, int64_t kCount = kLanes>
HWY_INLINE VecOf<Op> foldAcross(const VecOf<Op>* parts) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kCount > 1) {
    const Tag<typename Op::T> d;
    const VecOf<Op> low = foldAcross<Op, kCount / 2>(parts);
    const VecOf<Op> high = foldAcross<Op, kCount / 2>(parts + kCount / 2);
    return Op::lanes(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
  }
#endif
  return parts[0];
}

/// Reduces each of up to kLanes rows to one lane.
template <class Op>
HWY_INLINE VecOf<Op> foldRowGroup(const Word* in, int64_t rows, int64_t length) {
  using T = typename Op::T;
  const int64_t whole = length / kLanes;
  const int64_t rest = length % kLanes;
  const auto inTail = hn::FirstN(Tag<T>(), rest);
  const VecOf<Op> identity = splat(Op::identity);
  VecOf<Op> parts[kLanes];
  // Missing rows repeat the last, so that every loop over rows unrolls and `parts` is registers.
  const auto eachRow = [&](const auto& update) HWY_ATTR {
#pragma GCC unroll 16
    for (int64_t row = 0; row < kLanes; ++row) update(row, in + std::min(row, rows - 1) * length);
  };
  if (whole > kStraightVectors / 4) {
    VecOf<Op> folded[kLanes];
    for (int64_t row = 0; row < rows; ++row)
      folded[row] = foldVectors<Op>(in + row * length, whole, kLanes);
    eachRow([&](int64_t row, const Word*)
                HWY_ATTR { parts[row] = row < rows ? folded[row] : identity; });
  } else {
    eachRow([&](int64_t row, const Word* words)
                HWY_ATTR { parts[row] = whole > 0 ? load<T>(words) : identity; });
    for (int64_t at = kLanes; at < whole * kLanes; at += kLanes) {
      eachRow([&](int64_t row, const Word* words)
                  HWY_ATTR { parts[row] = Op::lanes(parts[row], load<T>(words + at)); });
    }
  }
  if (rest > 0) {
    eachRow([&](int64_t row, const Word* words) HWY_ATTR {
      parts[row] =
          Op::lanes(parts[row], hn::IfThenElse(inTail, load<T>(words + length - rest), identity));
    });
  }
  return foldAcross<Op>(parts);
}

/// Rows of two to four, taken apart as they are loaded.
template <class Op, int kLength>
void foldShortRows(const Word* in, int64_t rows, Word* out) {
  const Tag<typename Op::T> d;
  std::array<Word, kLength * kLanes> last{};
  for (int64_t row = 0; row < rows; row += kLanes, in += kLength * kLanes) {
    if (row + kLanes > rows) {
      std::copy_n(in, (rows - row) * kLength, last.begin());
      in = last.data();
    }
    const auto* from = reinterpret_cast<const typename Op::T*>(in);
    VecOf<Op> v[4];
    if constexpr (kLength == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
    if constexpr (kLength == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
    if constexpr (kLength == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
    for (int i = 1; i < kLength; ++i) v[0] = Op::lanes(v[0], v[i]);
    storeWithin(v[0], out + row, rows - row);
  }
}

/// Reduces each row of a matrix to one word.
template <class Op>
HWY_FLATTEN void foldRows(const Word* in, int64_t rows, int64_t length, Word* out) {
  if (length == 2) return foldShortRows<Op, 2>(in, rows, out);
  if (length == 3) return foldShortRows<Op, 3>(in, rows, out);
  if (length == 4) return foldShortRows<Op, 4>(in, rows, out);
  for (int64_t row = 0; row < rows; row += kLanes) {
    storeWithin(foldRowGroup<Op>(in + row * length, std::min(kLanes, rows - row), length),
                out + row, rows - row);
  }
}

/// Calls `foldColumns(top)` for each vector of columns of each slab, and stores what it returns.
/// A slab's last vector spills into the next slab's results, which are written later.
template <class FoldColumns>
HWY_INLINE void forColumns(const Word* in, int64_t slabs, int64_t rows, int64_t columns, Word* out,
                           const FoldColumns& foldColumns) {
  const Word* const end = out + slabs * columns;
  for (; out < end; in += rows * columns, out += columns) {
    for (int64_t column = 0; column < columns; column += kLanes) {
      storeWithin(foldColumns(in + column), out + column, end - out - column);
    }
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
